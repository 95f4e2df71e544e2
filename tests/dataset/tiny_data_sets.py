"""Tiny copies of the documented data sets' layouts, and what reading them gives.

Run with MindSpore installed, this file rewrites recorded/tiny_data_sets.json, which the tests compare with.
"""

import json
import struct
import tempfile
import wave
import zlib
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from PIL import Image

import mindspore.dataset as ds

RECORD = Path(__file__).parent / "recorded" / "tiny_data_sets.json"
PIXELS, SOUND = "pixels", "sound"


def noise(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).randint(0, 256, shape).astype(np.uint8)


def idx(array):
    kind = 8 if array.dtype == np.uint8 else 12
    return struct.pack(f">HBB{array.ndim}I", 0, kind, array.ndim, *array.shape) + array.tobytes()


def digits(prefix, labels="labels-idx1-ubyte", shape=(2,), dtype=np.uint8):
    return {
        f"{prefix}-images-idx3-ubyte": idx(noise(prefix, (2, 28, 28))),
        f"{prefix}-{labels}": idx((noise(prefix, shape) % 10).astype(dtype)),
    }


def cifar(name, labels):
    """MindSpore insists on the real number of rows."""
    return (np.resize(noise(name, 997), (10_000, 3072 + labels)) % 10).tobytes()


def images(*names):
    return dict.fromkeys(names, PIXELS)


def tables(width):
    return {f"{part}.csv": ",".join(f'"{part} {at}"' for at in range(width)) + "\n" for part in ("train", "test")}


def voc(*objects):
    box = "<bndbox><xmin>1</xmin><ymin>2</ymin><xmax>4</xmax><ymax>7</ymax></bndbox>"
    flags = "<truncated>1</truncated><difficult>0</difficult>"
    return (
        f"<annotation>{''.join(f'<object><name>{name}</name>{flags}{box}</object>' for name in objects)}</annotation>"
    )


def talks(folder, year, sets):
    files = {f"{folder}/train.tags.de-en.{side}": f"<url>x</url>\n{side} one\n{side} two\n" for side in ("de", "en")}
    for name in sets:
        for side in ("de", "en"):
            body = f'<doc docid="1"><seg id="1"> {name} {side} </seg></doc>'
            files[f"{folder}/IWSLT{year}.TED.{name}.de-en.{side}.xml"] = f"<mteval><srcset>{body}</srcset></mteval>"
    return files


def squad(word):
    asked = {"question": f"{word}?", "id": "1", "answers": [{"text": word, "answer_start": 3}]}
    return json.dumps({"version": "1.1", "data": [{"title": "t", "paragraphs": [{"context": word, "qas": [asked]}]}]})


def sbd():
    outlines = np.empty((20, 1), object)
    for at in range(20):
        outlines[at, 0] = scipy.sparse.csc_matrix(np.eye(3) * (at % 2))
    return {"GTcls": {"Segmentation": noise("mask", (3, 3)), "Boundaries": outlines}}


OBJECT = {"bbox": [1, 2, 3, 4.5], "category_id": 7, "iscrowd": 0, "area": 9, "id": 1}
NOTE = {"image_id": 5, "segmentation": [[1, 2, 3, 4]], "keypoints": [1] * 51, "num_keypoints": 3, "caption": "a cat"}
COCO = images("a.jpg") | {
    "notes.json": json.dumps({
        "images": [{"id": 5, "file_name": "a.jpg"}],
        "annotations": [OBJECT | NOTE | {"segments_info": [OBJECT]}, OBJECT | NOTE | {"id": 2, "segments_info": []}],
        "categories": [{"id": 7, "name": "cat", "supercategory": "animal", "isthing": 1}],
    })
}  # fmt: skip
VOC = images("JPEGImages/a.jpg", "JPEGImages/b.jpg", "SegmentationClass/a.png") | {
    "ImageSets/Main/train.txt": "a\nb\n",
    "ImageSets/Segmentation/train.txt": "a\n",
    "Annotations/a.xml": voc("dog", "cat"),
    "Annotations/b.xml": voc("dog"),
}
LFW = images("lfw_funneled/Al/Al_0001.jpg", "lfw_funneled/Al/Al_0002.jpg", "lfw_funneled/Bo/Bo_0001.jpg") | {
    "lfw-names.txt": "Al\t2\nBo\t1\n",
    "peopleDevTrain.txt": "1\nBo\t1\n",
    "peopleDevTest.txt": "1\nAl\t2\n",
    "pairsDevTrain.txt": "1\nAl\t1\t2\nAl\t1\tBo\t1\n",
    "pairsDevTest.txt": "1\nAl\t2\t1\nBo\t1\tAl\t2\n",
}
TOUR = {
    "liberty/patches0000.bmp": noise("sheet", (1024, 1024)),
    "liberty/info.txt": "0 0\n0 0\n1 0\n",
    "liberty/m50_100000_100000_0.txt": "0 0 0 1 0 0 0\n0 0 0 2 1 0 0\n",
}
SBD = images("img/a.jpg", "img/b.jpg") | {"cls/a.mat": sbd(), "cls/b.mat": sbd(), "train.txt": "b\n", "val.txt": "a\n"}
FACES = "0--Parade/a.jpg\n2\n1 2 3 4 2 1 0 1 2 0 \n5 6 7 8 0 0 1 0 1 1 \n"
SPHERE = b"NIST_1A\n   1024\nsample_rate -i 16000\nend_head\n".ljust(1024) + noise("talk", 1000).tobytes()
CAR = "Car 0.5 1 -1.5 1 2 3 4 5 6 7 8 9 10 0.25\n"
WSC = {"span1_index": 1, "span2_index": 2, "span1_text": "a", "span2_text": "b"}

# The class, its files, and its arguments after the folder. Arguments that start with "/" are paths in the folder.
CASES = {
    "AGNews": (tables(3), {}),
    "AmazonReview": (tables(3), {}),
    "CLUE": (
        {"a.json": json.dumps({"target": WSC, "idx": 3, "text": "t", "label": "true"}) + "\n"},
        {"dataset_files": "/a.json", "task": "WSC"},
    ),
    "CMUArctic": (
        {
            "cmu_us_aew_arctic/etc/txt.done.data": '( arctic_a0001 "Hello, there." )\n',
            "cmu_us_aew_arctic/wav/arctic_a0001.wav": SOUND,
        },
        {},
    ),
    "Caltech101": (
        images("101_ObjectCategories/Faces/image_0001.jpg")
        | {"Annotations/Faces_2/annotation_0001.mat": {"obj_contour": np.eye(2)}},
        {"target_type": "all"},
    ),
    "Caltech256": (images("001.a/1.jpg", "002.b/1.jpg"), {}),
    "CelebA": (images("a.jpg", "b.jpg") | {"list_attr_celeba.txt": "2\nA B\na.jpg -1  1\nb.jpg  1 -1\n"}, {}),
    "Cifar10": ({"test_batch.bin": cifar("test", 1), "data_batch_1.bin": cifar("train", 1)}, {"num_samples": 2}),
    "Cifar100": ({"test.bin": cifar("test", 2)}, {"usage": "test", "num_samples": 2}),
    "Cityscapes": (images("leftImg8bit/train/a/a_1_leftImg8bit.png", "gtFine/train/a/a_1_gtFine_instanceIds.png"), {}),
    "CoNLL2000": ({"train.txt": "a B C\nd E F\n\ng H I\n\n", "test.txt": "j K L\n\n"}, {}),
    **{
        f"Coco {task}": (COCO, {"annotation_file": "/notes.json", "task": task})
        for task in ("Detection", "Stuff", "Keypoint", "Panoptic", "Captioning")
    },
    "DBpedia": (tables(3), {}),
    "DIV2K": (images("DIV2K_train_HR/0001.png", "DIV2K_train_LR_mild/0001x4m.png"), {"downgrade": "mild", "scale": 4}),
    "EMnist": (digits("emnist-mnist-train") | digits("emnist-mnist-test"), {"name": "mnist"}),
    "EnWik9": ({"enwik9": "<a>\n\n  b\n"}, {}),
    "Flickr": (
        images("a.jpg") | {"notes.txt": "".join(f"a.jpg#{at}\tcaption {at}\n" for at in range(5))},
        {"annotation_file": "/notes.txt"},
    ),
    "Flowers102": (
        images(*(f"jpg/image_0000{at}.jpg" for at in (1, 2, 3)))
        | {"imagelabels.mat": {"labels": [[3, 2, 1]]}, "setid.mat": {"trnid": [[2]], "tstid": [[3]], "valid": [[1]]}},
        {},
    ),
    "Food101": (
        images("images/pie/1.jpg", "images/tea/2.jpg") | {"meta/train.txt": "tea/2\n", "meta/test.txt": "pie/1\n"},
        {},
    ),
    "GTZAN": ({"blues/blues.00000.wav": SOUND}, {}),
    "IMDB": ({f"{part}/{kind}/0.txt": f"{part} {kind}" for part in ("train", "test") for kind in ("pos", "neg")}, {}),
    "IWSLT2016": (talks("texts/de/en/de-en", 16, ("tst2013", "tst2014")), {}),
    "IWSLT2017": (talks("texts/DeEnItNlRo/DeEnItNlRo/DeEnItNlRo-DeEnItNlRo", 17, ("dev2010", "tst2010")), {}),
    "ImageFolder": (images("b/2.png", "b/1.png", "a/3.png"), {"decode": True}),
    "KITTI": (
        images("data_object_image_2/training/image_2/000000.png")
        | {"data_object_label_2/training/label_2/000000.txt": CAR.replace("Car", "Van") + CAR},
        {},
    ),
    "KMnist": (digits("train") | digits("t10k"), {}),
    "LFW people": (LFW, {}),
    "LFW pairs": (LFW, {"task": "pairs"}),
    "LJSpeech": ({"metadata.csv": "a|Dr. No|Doctor No\n", "wavs/a.wav": SOUND}, {}),
    "LSUN": (
        images("bedroom_train/1.jpg", "tower_train/1.jpg", "bedroom_val/1.jpg", "tower_val/1.jpg", "test/1.jpg"),
        {"classes": ["bedroom", "tower"]},
    ),
    "LibriTTS": ({"dev-clean/1/2/1_2.trans.tsv": "1_2_3_4\tDr.\tDoctor\n", "dev-clean/1/2/1_2_3_4.wav": SOUND}, {}),
    "Multi30k": ({f"training/train.{side}": f"{side} 1\n{side} 2\n" for side in ("en", "de")}, {"usage": "train"}),
    "Omniglot": (images("images_background/A/c1/1.png", "images_background/A/c2/1.png"), {}),
    "PennTreebank": ({f"ptb.{part}.txt": f" {part} \n" for part in ("train", "test", "valid")}, {}),
    "PhotoTour train": (TOUR, {"name": "liberty", "num_samples": 3}),
    "PhotoTour test": (TOUR, {"name": "liberty", "usage": "test"}),
    "Places365": (
        images("val_256/a.jpg") | {"places365_val.txt": "a.jpg 1\n", "categories_places365.txt": "/a/b 0\n/a/c 1\n"},
        {"usage": "val"},
    ),
    "QMnist": (digits("qmnist-train", "labels-idx2-int", (2, 8), ">i4"), {"usage": "train", "compat": False}),
    "RenderedSST2": (
        images(*(f"{part}/{kind}/1.png" for part in ("train", "test", "valid") for kind in ("negative", "positive"))),
        {},
    ),
    "SB Boundaries": (SBD, {}),
    "SB Segmentation": (SBD, {"task": "Segmentation"}),
    "SBU": (
        images("sbu_images/m_1_a.jpg")
        | {
            "SBU_captioned_photo_dataset_urls.txt": "http://static.example.om/1/a.jpg\n",
            "SBU_captioned_photo_dataset_captions.txt": "A cat\n",
        },
        {},
    ),
    "SQuAD": ({"train-v1.1.json": squad("train"), "dev-v1.1.json": squad("dev")}, {}),
    "SST2": ({"train.tsv": "sentence\tlabel\nfine .\t1\n"}, {}),
    "STL10": (
        {f"{part}_X.bin": noise(part, 3 * 96 * 96).tobytes() for part in ("train", "test", "unlabeled")}
        | {"train_y.bin": b"\1", "test_y.bin": b"\5"},
        {},
    ),
    "SUN397": (
        images("a/abbey/sun_a.jpg", "b/bar/inner/sun_b.jpg") | {"ClassName.txt": "/a/abbey\n/b/bar/inner\n"},
        {},
    ),
    "SVHN": ({"train_32x32.mat": {"X": noise("X", (32, 32, 3, 2)), "y": [[10], [3]]}}, {"usage": "train"}),
    "Semeion": ({"semeion.data": "1.0000 0.0000 " * 128 + "0 0 1 0 0 0 0 0 0 0 \n"}, {}),
    "SogouNews": (tables(3), {}),
    "SpeechCommands": ({"yes/ab_nohash_2.wav": SOUND, "testing_list.txt": "", "validation_list.txt": ""}, {}),
    "Tedlium": (
        {"data/sph/a.sph": SPHERE, "data/stm/a.stm": "a 1 b 0.00 0.02 <o,f0,male> two words\n"},
        {"release": "release3"},
    ),
    "UDPOS": ({f"en-ud-tag.v2.{part}.txt": f"{part}\tB\tC\n\n" for part in ("train", "test", "dev")}, {}),
    "USPS": (
        {
            name: f"{len(name)} " + " ".join(f"{at + 1}:{at / 200 - 0.7:.3f}" for at in range(256)) + " \n"
            for name in ("usps", "usps.t")
        },
        {},
    ),
    "VOC Detection": (VOC, {"task": "Detection"}),
    "VOC Segmentation": (VOC, {}),
    "WIDERFace": (
        images("WIDER_train/images/0--Parade/a.jpg") | {"wider_face_split/wider_face_train_bbx_gt.txt": FACES},
        {"usage": "train"},
    ),
    "WikiText": ({f"wiki.{part}.tokens": f" \n = {part} = \n\n" for part in ("train", "test", "valid")}, {}),
    "YahooAnswers": (tables(4), {}),
    "YelpReview": (tables(2), {}),
    "YesNo": ({"1_0_0_1_1_0_0_1.wav": SOUND}, {}),
}


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            scipy.io.savemat(path, content)
        elif isinstance(content, np.ndarray):
            Image.fromarray(content).save(path)
        elif content == PIXELS:
            Image.fromarray(noise(name, (4, 6, 3))).save(path)
        elif content == SOUND:
            with wave.open(str(path), "wb") as file:
                rate = {"blues": 22_050, "dev-clean": 24_000}.get(name.split("/")[0], 16_000)
                file.setparams((1, 2, rate, 0, "NONE", ""))
                file.writeframes(noise(name, 12).tobytes())
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def outline(value, files):
    """The dtype, the shape and the elements. A file's bytes are its name, as encoders differ between versions."""
    if value.tobytes() in files and value.ndim == 1:
        return files[value.tobytes()]
    elements = value.round(3) if value.dtype.kind == "f" else value
    if value.size > 16:
        elements = np.array([np.average(elements.ravel().astype(float), weights=np.arange(value.size) % 7 + 1)]).round(
            3
        )
    return f"{value.dtype.kind if value.dtype.kind in 'US' else value.dtype} {value.shape} {elements.ravel().tolist()}"


def read(case, folder):
    files, options = CASES[case]
    write(folder, files)
    options = {name: str(folder) + value if str(value).startswith("/") else value for name, value in options.items()}
    if "dataset_files" not in options:
        options["dataset_dir"] = str(folder)
    dataset = getattr(ds, f"{case.split()[0]}Dataset")(shuffle=False, num_parallel_workers=1, **options)
    stored = {(folder / name).read_bytes(): name for name in files}
    rows = dataset.create_dict_iterator(num_epochs=1, output_numpy=True)
    return [[f"{name}: {outline(value, stored)}" for name, value in row.items()] for row in rows]


if __name__ == "__main__":
    recorded = {}
    for case in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            recorded[case] = read(case, Path(scratch))
    RECORD.write_text(
        "{\n" + ",\n".join(f"{json.dumps(case)}: {json.dumps(rows)}" for case, rows in recorded.items()) + "\n}\n"
    )
