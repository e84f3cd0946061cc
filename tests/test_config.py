from pathlib import Path

import pytest

import charrnn
from charrnn.config import Settings, parse, presets, read_config
from tests.helpers import PROSE, TINY


def config(text):
    Path("c.yaml").write_bytes(text.encode())
    return read_config("c.yaml")


def test_yaml_values_mean_what_they_look_like():
    settings = config("\ufefflr: 1e-3\r\nseed: 010\nfield: no\ncell: GRU\ntime: 1h30m\ndropout:\n")
    assert settings.given() == {"lr": 0.001, "seed": 10, "field": "no", "cell": "gru", "time": 5400}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hiden_size: 3", "Did you mean 'hidden_size'"),
        ("hidden-size: 3", "Did you mean 'hidden_size'"),
        ("smoothing: 0", "no setting 'smoothing'. Leave it out"),
        ("lr: 1\nlr: 2", "sets lr twice"),
        ("lr: .nan", "lr cannot be"),
        ("lr: nan", "finite"),
        ("layers: two", "layers cannot be 'two'"),
        ("model:\n  layers: 2", "flat"),
        ("- a", "should hold lines"),
        ("a: [", "not readable YAML"),
        ("steps: 1\ntime: 3", "do not go together"),
        ("encoding: rot13", "encoding cannot be"),
        ("time: soon", "such as 90s"),
    ],
)
def test_a_bad_config_names_the_file_and_the_cause(text, message):
    with pytest.raises(charrnn.InputError, match=rf"c\.yaml.*{message}"):
        config(text)


def test_a_keyword_beats_the_file_and_replaces_its_budget():
    config("time: 5m\nhidden_size: 24\nlr: 0.5")
    settings = charrnn.train(PROSE, config="c.yaml", steps=7, lr=0.25, dry_run=True)
    assert (settings.time, settings.steps, settings.hidden_size, settings.lr) == (None, 7, 24, 0.25)


def test_saved_settings_read_back_the_same():
    settings = parse({"data": ["a b.txt", "null"], "lr": 1e-7, "field": "010", "time": "2m"})
    assert config(settings.to_yaml()).model_dump() == settings.model_dump()


@pytest.mark.parametrize("name", presets())
def test_each_preset_trains(name):
    preset = read_config(name)
    run = charrnn.train(PROSE, config=name, steps=3, quiet=True)
    assert run.steps == 3
    for key in preset.given().keys() - {"time"}:
        assert getattr(run.settings, key) == getattr(preset, key)


def test_classic_is_among_the_presets():
    assert read_config("classic").batch_size == 50


def test_a_model_past_the_limit_is_refused():
    with pytest.raises(charrnn.InputError, match="over the limit"):
        charrnn.train(PROSE, **TINY | {"hidden_size": 8192})
    assert not Path("runs").exists()


def test_every_setting_has_help():
    assert all(field.description for field in Settings.model_fields.values())
