"""The build, for colcon and pip alike. The version and the description come from package.xml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_namespace_packages, setup

NAME = "siam_tracker_ros"
MANIFEST = ElementTree.parse("package.xml")
# `colcon build --symlink-install` runs a link to this file, in another folder.
REQUIREMENTS = Path(__file__).resolve().with_name("requirements.txt")
PROGRAMS = sorted(Path("resource/libexec").iterdir())
SHARED = [
    path
    for folder in ("launch", "config", "models")
    for path in sorted(Path(folder).rglob("*"))
    if path.is_file() and path.suffix != ".pyc"
]


def entry_point(program: str) -> str:
    module = "cli.main" if program == "siam-tracker" else f"ros.{program}"
    return f"{program} = {NAME}.{module}:main"


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    install_requires=[line for line in REQUIREMENTS.read_text().splitlines() if line[0] != "#"],
    packages=find_namespace_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["*.html", "*.j2", "*.css", "*.js", "*.msg"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"lib/{NAME}", [str(path) for path in PROGRAMS]),
        *((f"share/{NAME}/{path.parent}", [str(path)]) for path in SHARED),
    ],
    entry_points={"console_scripts": [entry_point(path.name) for path in PROGRAMS]},
)
