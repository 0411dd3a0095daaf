"""The wheel's build hook: bundles the page, so that no bundle or third-party file need be committed."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

APP = "appliance/web/app"
BUNDLE = "appliance/web/static"


class PageHook(BuildHookInterface[Any]):
    """Works in a copy of the app, which leaves a developer's `node_modules` alone."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("npm") is None:
            raise SystemExit("Building Rinkside's page needs npm and Node.js 18 or later (on Debian: apt install npm).")
        self._scratch = TemporaryDirectory()
        app = Path(self._scratch.name, "app")
        shutil.copytree(Path(self.root, APP), app, ignore=shutil.ignore_patterns("node_modules"))
        bundle = Path(self.root, BUNDLE) if version == "editable" else Path(self._scratch.name, "static")
        install = ["npm", "ci", "--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]
        subprocess.run(install, cwd=app, check=True)
        subprocess.run(["node", "build.mjs", bundle], cwd=app, check=True)
        if version != "editable":
            build_data["force_include"][str(bundle)] = BUNDLE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
