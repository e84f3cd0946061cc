"""Where `configs/` and `data/` are: inside an installed package, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent

CONFIGS = _ROOT / "configs"
DATA = _ROOT / "data"

# The bundled models. Each goes by the name of its file, and has a profile beside it.
MODELS = {path.stem: path.with_suffix(".safetensors") for path in sorted(DATA.glob("*.profile"))}
