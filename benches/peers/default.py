"""What `modeseg segment` does with no option: on the labelled sets, and on changed photographs."""

from collections import Counter
from collections.abc import Callable

import cv2
import numpy as np
import scores
from labelled import Modeseg, examples, read
from pictures import DATA
from timing import Array

Change = Callable[[Array], Array]


def unchanged(array: Array) -> Array:
    return array


def noisy(image: Array) -> Array:
    noise = np.random.default_rng(1).standard_normal(image.shape)
    return np.asarray((image + noise).round().clip(0, 255), np.uint8)


def peppered(image: Array) -> Array:
    draw = np.random.default_rng(1).random((*image.shape[:2], 1))
    return np.asarray(np.where(draw < 0.03, 255 * (draw < 0.015), image), np.uint8)


def tripled(array: Array) -> Array:
    return array.repeat(3, axis=0).repeat(3, axis=1)


CHANGES: dict[str, tuple[Change, Change]] = {
    "Another gain and offset, as u16": (
        lambda image: 13 * image.astype(np.uint16) + 700,
        unchanged,
    ),
    "Mirrored": (np.fliplr, np.fliplr),
    "One pixel cropped": (lambda image: image[1:, 1:], lambda labels: labels[1:, 1:]),
    "Noise of 1 level": (noisy, unchanged),
    "Half the exposure": (lambda image: (image / 2).round().astype(np.uint8), unchanged),
    "A quarter": (lambda image: (image / 4).round().astype(np.uint8), unchanged),
    "3 percent salt and pepper": (peppered, unchanged),
    "Tripled without smoothing": (tripled, tripled),
}
"""What each does to a picture, and to its labels."""

FORMS: dict[str, Change] = {
    "inverted": lambda image: 255 - image,
    "in blue": lambda image: np.dstack([0 * image, 0 * image, image]),
}


def sets(modeseg: Modeseg) -> None:
    print("| Set | Score | With no option | Subjects chosen |\n|---|---|--:|---|")
    for name in ["nuclei", "stained", "tissue", "nuclei-3d", "membranes"]:
        val = examples(name)
        score, title = (
            (scores.rand_f, "Rand F") if name == "membranes" else (scores.recall, "recall")
        )
        for form in ["", *(FORMS if name == "nuclei" else [])]:
            if form:
                found = modeseg.segment_arrays([FORMS[form](example.image) for example in val])
            else:
                found = modeseg.segment([example.path for example in val])
            pairs = zip(found, val, strict=True)
            mean = np.mean([score(labels, example.truth) for labels, example in pairs])
            print(f"| `{name}` {form} | {title} | {mean:.3f} | {chosen(modeseg)} |", flush=True)


def chosen(modeseg: Modeseg) -> str:
    counts = Counter(report["subject"] for report in modeseg.reports)
    return ", ".join(f"{count} {subject}" for subject, count in counts.most_common())


def stability(modeseg: Modeseg) -> None:
    images = [read(path) for path in sorted((DATA / "bsds/images/val").glob("*.jpg"))]
    modeseg.segment_arrays([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images])
    print(f"\nBSDS500 in grey: {chosen(modeseg)}\n")
    before = modeseg.segment_arrays(images)
    print("| Change | ARI with the regions before it | Regions |\n|---|--:|--:|")
    for name, (change, follow) in CHANGES.items():
        after = modeseg.segment_arrays([change(image) for image in images])
        pairs = zip(before, after, strict=True)
        agreement = np.mean([scores.ari(follow(old), new) for old, new in pairs])
        count = np.mean([labels.max() for labels in after])
        print(f"| {name} | {agreement:.3f} | {count:.1f} |", flush=True)
