def test_the_dags_and_plugin_are_copied_and_the_variables_printed(cli, home, tmp_path):
    (home / "weipulse.toml").write_text('zone = "Europe/Paris"\n[airflow]\nrun_at = "06:30"')
    result = cli("install-dags", tmp_path / "dags", tmp_path / "plugins")
    assert result.code == 0
    assert sorted(path.name for path in tmp_path.glob("*/*.py")) == [
        "topics_train.py",
        "weblog_daily.py",
        "weibo_daily.py",
        "weipulse_results.py",
    ]
    assert f"export WEIPULSE_HOME={home}\n" in result.out
    assert "export AIRFLOW__WEIPULSE__ZONE=Europe/Paris\n" in result.out
    assert "export AIRFLOW__WEIPULSE__RUN_AT=06:30\n" in result.out
    assert cli("install-dags", tmp_path / "dags", tmp_path / "plugins").code == 0


def test_a_file_of_the_same_name_is_overwritten_only_on_request(cli, tmp_path):
    own = tmp_path / "dags" / "weibo_daily.py"
    own.parent.mkdir()
    own.write_text("mine")
    refused = cli("install-dags", own.parent, tmp_path / "plugins")
    assert (refused.code, own.read_text()) == (2, "mine")
    assert str(own) in refused.err
    assert list(tmp_path.glob("*/*.py")) == [own]
    assert cli("install-dags", own.parent, tmp_path / "plugins", "--replace").code == 0
    assert "weipulse_dag" in own.read_text()
