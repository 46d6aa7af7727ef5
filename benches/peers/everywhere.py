"""Every operation, form of input and file format, on photographs that nothing was tuned to."""

from pathlib import Path

import cv2
import numpy as np
from pictures import photographs
from skimage import data
from timing import Array, Rust, medians, python_timer, row

OPERATIONS = """
    Mma Mma.min_size Levels.apply Levels.classify group_values Sup Sup.kernel Sup.features SupTree
    SupTree.hierarchy Yuv.convert Oklab.convert to_rgb to_array cut_to border_strength
    hierarchy_over classify from_labels connected measure graph outlines filter merge_where
    absorb_small draw_means draw_borders draw_labels score
""".split()
FORMS = """
    u16 f32 f64 grey bgra bands-6 bands-48 masked by-columns strided rgb-volume grey-volume
""".split()


def sizes() -> dict[str, Array]:
    photograph = data.stereo_motorcycle()[0]
    enlarged = cv2.resize(photograph, (1500, 1000), interpolation=cv2.INTER_LANCZOS4)
    return {
        "32x32": photograph[200:232, 300:332],
        "481x321": photograph[100:421, 100:581],
        "6000x4000": np.pad(enlarged, ((0, 3000), (0, 4500), (0, 0)), mode="symmetric"),
    }


def operations(rust: Rust) -> None:
    """Nanoseconds per pixel."""
    pictures = sizes()
    print(f"\n| Operation | {' | '.join(pictures)} |\n|---{'|--:' * len(pictures)}|")
    for name in OPERATIONS:
        timers = [rust.timer(f"operation:{name}")]
        times = [medians(timers, [image], 0.1)[0] * 3e9 / image.size for image in pictures.values()]
        figures = " | ".join(f"{time:.1f}" for time in times)
        print(f"| `{name}` | {figures} |", flush=True)


def inputs(rust: Rust) -> None:
    """The time per sample of each form, over that of u8 RGB."""
    pictures = {"1920x1080": photographs()["1920x1080"][0]} | sizes()
    print(f"\n| Method | Size | {' | '.join(FORMS)} |\n|---|---{'|--:' * len(FORMS)}|")
    for method in ["mma", "sup", "tree"]:
        for size, image in pictures.items():
            forms = [
                form for form in FORMS if size == "1920x1080" or not form.endswith(("48", "volume"))
            ]
            plain, *others = medians(
                [rust.timer(f"{method}:{form}") for form in ["u8", *forms]], [image]
            )
            ratios = {form: f"{time / plain:.1f}" for form, time in zip(forms, others, strict=True)}
            print(
                f"| {method} | {size} | {' | '.join(ratios.get(form, '') for form in FORMS)} |",
                flush=True,
            )


def file_format(rust: Rust, extension: str, image: Array) -> None:
    path = str(Path(rust.folder.name) / f"picture.{extension}")
    write, read = (rust.timer(f"{action}:picture.{extension}") for action in ["write", "read"])
    theirs = python_timer(lambda image: cv2.imwrite(path, image))
    row(f"Write .{extension}", "1920x1080", "OpenCV `imwrite`", write, theirs, [image])
    row(
        f"Read .{extension}",
        "1920x1080",
        "OpenCV `imread`",
        read,
        python_timer(lambda _: cv2.imread(path)),
        [image],
    )


def files(rust: Rust) -> None:
    """Both read the file that OpenCV wrote."""
    for extension in ["png", "jpg", "bmp", "webp", "tif"]:
        file_format(rust, extension, photographs()["1920x1080"][0])
