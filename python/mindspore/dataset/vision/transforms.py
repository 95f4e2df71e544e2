"""All transforms of images."""

from mindspore.dataset.vision._augmentation import *  # noqa: F403
from mindspore.dataset.vision._boxes import *  # noqa: F403
from mindspore.dataset.vision._color import *  # noqa: F403
from mindspore.dataset.vision._conversions import *  # noqa: F403
from mindspore.dataset.vision._geometry import *  # noqa: F403
from mindspore.dataset.vision._video import DecodeVideo as DecodeVideo
from mindspore.dataset.vision.utils import Border as Border
from mindspore.dataset.vision.utils import Inter as Inter
