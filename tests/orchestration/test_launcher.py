def test_a_proxy_variable_that_would_fail_every_task_is_refused_at_the_start(cli, monkeypatch):
    monkeypatch.setenv("all_proxy", "socks://me:hunter2@127.0.0.1:1")
    refused = cli("up")
    assert refused.code == 2
    assert "all_proxy" in refused.err
    assert "hunter2" not in refused.err
