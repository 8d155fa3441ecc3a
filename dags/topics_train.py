"""Train the topic classifier, and put it to use if it is no worse than the present one.

Airflow runs it only from the form. Run it whenever you have more labelled posts.

**Reads** a corpus of labelled posts: the one in the form, or else the one in `weipulse.toml`.

**Writes** a model and its scores. Days that are already classified keep their topics until
`weibo_daily` runs for them again.

### When it fails

The model in use stays as it is. The log of `check_run` gives the cause.

| Task | Cause | What to do |
|---|---|---|
| `train` | No corpus, or it cannot be read | Give the path in the form, or mend the line named. |
| `promote` | Green, but the model was not promoted | It scored worse. Its log has both scores. |
"""

from weipulse.orchestration import wiring
from weipulse.orchestration.forms import form
from weipulse.orchestration.steps import training
from weipulse.orchestration.wiring import job, step

with wiring.weipulse_dag("topics_train", __doc__, None, form("corpus", "method", "k", "engine")):
    trained = job(training.train)
    evaluated = job(training.evaluate, trained)
    step(training.promote, evaluated) >> wiring.check_run()
