from weipulse.demo.posts import TOPICS, generate_posts


def test_a_seed_fixes_the_posts():
    assert generate_posts(50, seed=1) == generate_posts(50, seed=1) != generate_posts(50, seed=2)


def test_posts_vary_and_cover_every_topic():
    texts, labels = generate_posts(1000, seed=0)
    assert len(texts) == len(labels) == 1000
    assert len(set(texts)) > 950
    assert set(labels) == set(TOPICS)
