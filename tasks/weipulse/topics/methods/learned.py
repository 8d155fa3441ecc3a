"""A space with one dimension for each topic, learned from the labels, for kNN to work in.

Three linear experts score a text: a support vector machine and two kinds of naive Bayes. A small
regression blends them, and since all of it is linear, one matrix is left for classifying. An
example is placed by experts that never saw it, so it lands where a new text like it would.
"""

import numpy as np

from weipulse import progress
from weipulse.engine.kernels import kernel
from weipulse.engine.threads import in_threads
from weipulse.topics.language.vocabulary import Rows
from weipulse.topics.methods.bayes import complement_weights, plain_weights
from weipulse.topics.methods.examples import FOLDS, Examples, Fitted, inverse_frequency, row_sums
from weipulse.topics.methods.weighting import (
    Weighting,
    add_products,
    room_for_a_row,
    root_softmax,
    score,
    weigh,
    weighting_of,
)

_PENALTY = 1.5
_PASSES = 4
_SMOOTHING = 0.17
# Below this many distinct examples, experts that lack a fifth of them misplace a topic.
_RARE_TOPIC = 20
# Where the blend starts, and how hard it is held there: experts' weights, bias, and mixing.
_USUAL_BLEND = np.array([1.3, 0.6, 0.4])
_BLEND_PENALTIES = 20.0, 5.0, 300.0
_FIRMER_AMONG_GUESSES = 10
_MOST_BLENDED = 30_000


def fit(examples: Examples) -> Fitted:
    held_out = np.zeros((len(examples.labels), len(_USUAL_BLEND), examples.topics), np.float32)

    def work_on(fold: int) -> list[Weighting]:
        experts = _train_experts(examples, examples.outside(fold))
        unseen = np.flatnonzero(examples.folds == fold)
        held_out[unseen] = _opinions(experts, examples.rows, unseen)
        advance(1)
        return experts if fold == FOLDS else []

    with progress.track("Training", FOLDS + 1) as advance:
        # No example is in the last fold, so its experts are the ones trained on everything.
        experts = in_threads(work_on, range(FOLDS + 1))[FOLDS]
    opinions, rare = held_out.copy(), _of_rare_topics(examples)
    opinions[rare] = _opinions(experts, examples.rows, rare)
    spreads = np.maximum(opinions.std(axis=(0, 2), dtype=np.float64), 1e-6)
    trust, bias, mixing = _fit_blend(opinions / spreads[:, None], examples)
    trust /= spreads

    def points(scores: np.ndarray) -> np.ndarray:
        return root_softmax((trust @ scores @ mixing + bias).astype(np.float32))

    matrix = sum(w * _centred(e.matrix) for w, e in zip(trust.astype("f"), experts, strict=True))
    weighting = weighting_of(*experts[0][:2], matrix @ mixing.astype(np.float32), bias)
    rehearsed = points(held_out)
    return Fitted(
        weighting, points(opinions), lambda *sets: (rehearsed[sets[0]], rehearsed[sets[1]])
    )


def place(weighting: Weighting, rows: Rows, chosen: np.ndarray) -> np.ndarray:
    return root_softmax(score(weighting, rows, chosen))


def _centred(scores: np.ndarray) -> np.ndarray:
    return scores - row_sums(scores)[:, None] / np.float32(scores.shape[1])


def _opinions(experts: list[Weighting], rows: Rows, chosen: np.ndarray) -> np.ndarray:
    return np.stack([_centred(score(expert, rows, chosen)) for expert in experts], axis=1)


def _of_rare_topics(examples: Examples) -> np.ndarray:
    distinct = np.unique(examples.groups * examples.topics + examples.labels) % examples.topics
    return np.flatnonzero(np.bincount(distinct)[examples.labels] < _RARE_TOPIC)


def _train_experts(examples: Examples, chosen: np.ndarray) -> list[Weighting]:
    edges = examples.vocabulary.edges
    by_topic = examples.texts_holding(chosen, len(examples.vocabulary))
    holding, in_best = row_sums(by_topic), np.maximum.reduce(by_topic.T.copy())
    # Relevance frequency: a term weighs more the more it keeps to one topic.
    relevance = np.log2(2 + in_best / np.maximum(1, holding - in_best))
    weights = inverse_frequency(holding, len(chosen)) * relevance
    machine = weighting_of(edges, weights, np.zeros_like(by_topic))
    dual = np.zeros((len(examples.labels), examples.topics), np.float32)
    shuffler = np.random.default_rng(0)
    for _ in range(_PASSES):
        order = shuffler.permutation(chosen)
        _descend(machine, examples.rows, examples.labels, examples.importance, order, dual)
    sums = examples.summed_weights(chosen, machine)
    plain = plain_weights(sums, weights > 0, _SMOOTHING)
    complement = complement_weights(sums, weights > 0, _SMOOTHING)
    return [machine, machine._replace(matrix=plain), machine._replace(matrix=complement)]


@kernel
def _descend(
    machine: Weighting,
    rows: Rows,
    labels: np.ndarray,
    importance: np.ndarray,
    order: np.ndarray,
    dual: np.ndarray,
) -> None:
    """One pass of dual coordinate descent on the squared hinge loss, for every topic at once."""
    matrix, topics = machine.matrix, dual.shape[1]
    terms, values = room_for_a_row(rows)
    scores = np.empty(topics, np.float32)
    for row in order:
        found = weigh(machine, rows, row, terms, values)
        scores[:] = 0
        add_products(matrix, terms, values, found, scores)
        penalty = _PENALTY / importance[row]
        curvature = penalty
        for at in range(found):
            curvature += values[at] * values[at]
        for topic in range(topics):
            target, old = np.float64(labels[row] == topic) - 1 / topics, dual[row, topic]
            new = old + (target - scores[topic] - penalty * old) / curvature
            dual[row, topic] = new if new * target > 0 else 0
            step = dual[row, topic] - old
            if step != 0:
                for at in range(found):
                    matrix[terms[at], np.uint32(topic)] += step * values[at]


def _fit_blend(opinions: np.ndarray, examples: Examples) -> tuple[np.ndarray, ...]:
    """Logistic regression for `trust @ opinions @ mixing + bias`, held near the usual blend."""
    from scipy.optimize import minimize

    # Guessed labels agree with the experts too well, so they teach only if there are no others.
    teaches = examples.is_impartial | ~examples.is_impartial.any()
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(teaches))[:_MOST_BLENDED]
    topics, experts = examples.topics, len(_USUAL_BLEND)
    by_expert = np.ascontiguousarray(opinions[chosen].transpose(1, 2, 0))
    answers = examples.labels[chosen], np.arange(len(chosen))
    usual = np.concatenate([_USUAL_BLEND, np.zeros(topics), np.eye(topics).ravel()])
    penalties = np.repeat(_BLEND_PENALTIES, [experts, topics, topics**2])
    if not examples.is_impartial.all():
        penalties *= _FIRMER_AMONG_GUESSES

    def parts(flat: np.ndarray) -> tuple[np.ndarray, ...]:
        trust, bias, mixing = np.split(flat, [experts, experts + topics])
        return trust, bias, mixing.reshape(topics, topics)

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        trust, bias, mixing = parts(flat)
        blended = np.tensordot(trust, by_expert, 1)
        scores = mixing.T @ blended + bias[:, None]
        errors = np.exp(scores - scores.max(axis=0))
        errors /= errors.sum(axis=0)
        loss = -np.log(errors[answers] + 1e-300).sum() + penalties @ (flat - usual) ** 2 / 2
        errors[answers] -= 1
        slopes = np.tensordot(by_expert, mixing @ errors), errors.sum(axis=1), blended @ errors.T
        return loss, np.concatenate(slopes, axis=None) + penalties * (flat - usual)

    options = {"maxiter": 40}
    return parts(minimize(loss_and_gradient, usual, jac=True, method="L-BFGS-B", options=options).x)
