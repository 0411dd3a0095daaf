import json
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_the_page_its_licences_and_the_models(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("rinkside-*.whl"))) as wheel:
        names = set(wheel.namelist())
        licences = wheel.read("appliance/web/static/licences.txt").decode()
    models = {str(path.relative_to(ROOT)) for path in (ROOT / "appliance/tracking/models").glob("*.*")}
    assert models and models <= names
    assert {f"appliance/web/static/{name}" for name in ("index.html", "page.js", "style.css")} <= names
    assert not [name for name in names if name.startswith("appliance/web/app")]
    assert "\nmqtt 5." in licences and "\npreact " in licences and "Permission is hereby granted" in licences


def test_the_lock_file_names_no_registry():
    lock = json.loads((ROOT / "appliance/web/app/package-lock.json").read_text())
    assert [name for name, entry in lock["packages"].items() if "resolved" in entry] == []
