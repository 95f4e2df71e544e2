"""Running results, medians, histograms and distances."""

__all__: list[str] = []
