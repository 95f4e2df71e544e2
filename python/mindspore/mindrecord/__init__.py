"""MindRecord files: writing and reading them, and converting other data sets."""

from mindspore.mindrecord.converters import Cifar10ToMR, Cifar100ToMR, CsvToMR, ImageNetToMR, MnistToMR, TFRecordToMR
from mindspore.mindrecord.encryption import set_dec_mode, set_enc_key, set_enc_mode
from mindspore.mindrecord.exceptions import (
    FAILED,
    SUCCESS,
    MindRecordException,
    MRMDefineCategoryError,
    MRMDefineIndexError,
    MRMGetMetaError,
    MRMInvalidHeaderSizeError,
    MRMInvalidPageSizeError,
    MRMInvalidSchemaError,
    MRMValidateDataError,
    ParamTypeError,
    ParamValueError,
)
from mindspore.mindrecord.reader import FileReader, MindPage
from mindspore.mindrecord.writer import FileWriter

__all__ = [
    "FAILED", "SUCCESS", "Cifar10ToMR", "Cifar100ToMR", "CsvToMR", "FileReader", "FileWriter", "ImageNetToMR",
    "MRMDefineCategoryError", "MRMDefineIndexError", "MRMGetMetaError", "MRMInvalidHeaderSizeError",
    "MRMInvalidPageSizeError", "MRMInvalidSchemaError", "MRMValidateDataError", "MindPage", "MindRecordException",
    "MnistToMR", "ParamTypeError", "ParamValueError", "TFRecordToMR", "set_dec_mode", "set_enc_key", "set_enc_mode",
]  # fmt: skip
