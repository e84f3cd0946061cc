"""Where `configs/` and `data/` are: inside an installed package, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent

CONFIGS = _ROOT / "configs"
DATA = _ROOT / "data"

# The bundled models. Each goes by the name of its file, whose header has its alphabet.
MODELS = {path.stem: path for path in sorted(DATA.glob("*.safetensors"))}
