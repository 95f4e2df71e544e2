"""The outcomes of MindRecord's calls."""

import enum


class MSRStatus(enum.Enum):
    """What a conversion returns. A failure raises, so it is always SUCCESS."""

    SUCCESS = 0
    FAILED = 1


SUCCESS, FAILED = MSRStatus.SUCCESS, MSRStatus.FAILED


class MindRecordException(Exception):
    """The base of MindRecord's own exceptions."""


class ParamTypeError(MindRecordException, TypeError):
    """An argument has the wrong type."""


class ParamValueError(MindRecordException, ValueError):
    """An argument has a value that is not allowed."""


class MRMInvalidSchemaError(MindRecordException):
    """A schema breaks the format's rules."""


class MRMDefineIndexError(MindRecordException):
    """A field cannot be an index."""


class MRMDefineCategoryError(MindRecordException):
    """A field cannot be a category."""


class MRMGetMetaError(MindRecordException, RuntimeError):
    """There is no schema yet."""


class MRMValidateDataError(MindRecordException, RuntimeError):
    """A row does not fit the schema."""


class MRMInvalidHeaderSizeError(MindRecordException, RuntimeError):
    """The size of the header is not allowed."""


class MRMInvalidPageSizeError(MindRecordException, RuntimeError):
    """The size of a page is not allowed."""
