"""Where the plugin's own files are: its manifests, launcher, hooks and skills."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# A wheel carries them beside the package. In a checkout they are at the top of the repository.
_IN_CHECKOUT = (PACKAGE.parents[1] / "plugin/launch.py").is_file()
FOLDER = PACKAGE.parents[1] if _IN_CHECKOUT else PACKAGE.parent / "pensyve_plugin"
