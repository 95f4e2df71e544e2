"""Distributions and bijectors against SciPy."""

import copy
import pickle

import numpy as np
import pytest
from scipy import integrate, special, stats

import mindspore as ms
import mindspore.nn.probability.bijector as msb
import mindspore.nn.probability.distribution as msd
from mindspore import Tensor, nn

# Each family's twin in SciPy, and the parameters of two members.
CONTINUOUS = {
    "Beta": (stats.beta, (2.5, 1.5), (1.2, 3.0)),
    "Cauchy": (stats.cauchy, (0.5, 2.0), (-1.0, 0.7)),
    "Exponential": (lambda rate: stats.expon(scale=1 / rate), (1.5,), (0.4,)),
    "Gamma": (lambda a, rate: stats.gamma(a, scale=1 / rate), (2.5, 1.5), (0.7, 0.4)),
    "Gumbel": (stats.gumbel_r, (0.5, 1.2), (-1.0, 2.0)),
    "HalfNormal": (stats.halfnorm, (0.25, 2.0), (-1.0, 1.5)),
    "Laplace": (stats.laplace, (0.5, 2.0), (-1.0, 0.7)),
    "Logistic": (stats.logistic, (0.5, 2.0), (-1.0, 0.7)),
    "LogNormal": (lambda loc, scale: stats.lognorm(scale, scale=np.exp(loc)), (0.5, 0.6), (-1.0, 0.9)),
    "Normal": (stats.norm, (0.5, 2.0), (-1.0, 0.7)),
    "StudentT": (stats.t, (4.5, 0.5, 2.0), (3.0, -1.0, 0.7)),
    "Uniform": (lambda low, high: stats.uniform(low, high - low), (-0.5, 2.5), (-2.0, 4.0)),
}
DISCRETE = {
    "Bernoulli": (stats.bernoulli, (0.3,), (0.8,)),
    "Geometric": (lambda p: stats.geom(p, loc=-1), (0.3,), (0.8,)),
    "Poisson": (stats.poisson, (2.5,), (30.0,)),
}
FAMILIES = CONTINUOUS | DISCRETE
TAILS = {"cdf": "cdf", "log_cdf": "logcdf", "survival_function": "sf", "log_survival": "logsf"}
LACKING = {"Beta": TAILS, "StudentT": TAILS, "Poisson": ["entropy"], "Uniform": ["mode"]}
TOLERANCES = {ms.float64: 1e-9, ms.float32: 2e-5}
POINTS = np.array([-np.inf, -30, -3, -0.2, 0, 0.1, 0.75, 1, 2, 7, 40, np.inf, np.nan])[:, None]
COUNTS = np.array([-2.0, 0, 1, 2, 7, 40, np.nan])[:, None]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # SciPy warns at the infinities.


def doubles(*values):
    return [Tensor(value, ms.float64) for value in values]


def member(name, parameters, dtype=ms.float64, **options):
    return getattr(msd, name)(*parameters, dtype=dtype, **options)


def both_members(name, dtype):
    twin, *members = FAMILIES[name]
    columns = list(np.array(members).T)
    return member(name, columns, dtype), twin(*columns)


def assert_close(got, wanted, tolerance=1e-9):
    assert got.shape == np.shape(wanted)
    np.testing.assert_allclose(got.asnumpy(), wanted, tolerance, 1e-37 if got.dtype is ms.float32 else 1e-300)


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("name", FAMILIES)
def test_functions_of_a_point(name, dtype):
    ours, twin = both_members(name, dtype)
    points, density = (POINTS, "pdf") if name in CONTINUOUS else (COUNTS, "pmf")
    for method, theirs in {"prob": density, "log_prob": f"log{density}", **TAILS}.items():
        if method in LACKING.get(name, ()):
            with pytest.raises(NotImplementedError, match=name):
                ours(method, Tensor(points))
            continue
        got, wanted = ours(method, Tensor(points)), getattr(twin, theirs)(points)
        if method.startswith("log") and method in TAILS:
            # SciPy rounds some logarithms near zero, so they come from the other tail.
            rest = (twin.sf if method == "log_cdf" else twin.cdf)(points)
            wanted = np.where(rest < 0.5, np.log1p(-rest), wanted)
        if method not in TAILS:
            wanted = np.where(np.isinf(points), 0 if method == "prob" else -np.inf, wanted)
        assert got.dtype is dtype
        assert_close(got, wanted, TOLERANCES[dtype])


@pytest.mark.parametrize("name", FAMILIES)
def test_statistics(name):
    ours, twin = both_members(name, ms.float64)
    for method, theirs in {"mean": "mean", "var": "var", "sd": "std", "entropy": "entropy"}.items():
        if name == "Cauchy" and method != "entropy":
            with pytest.raises(ValueError, match="undefined"):
                ours(method)
        elif method not in LACKING.get(name, ()):
            assert_close(ours(method), getattr(twin, theirs)())


@pytest.mark.parametrize("name", sorted(FAMILIES.keys() - {"Uniform"}))
def test_the_mode_is_the_peak(name):
    twin, parameters, _ = FAMILIES[name]
    grid = np.linspace(-5, 5, 10001) if name in CONTINUOUS else np.arange(9)
    density = twin(*parameters).pdf if name in CONTINUOUS else twin(*parameters).pmf
    assert member(name, parameters).mode().item() == pytest.approx(grid[density(grid).argmax()], abs=1e-3)


@pytest.mark.parametrize("name", sorted(FAMILIES.keys() - {"Logistic", "StudentT"}))
def test_divergence_and_cross_entropy(name):
    twin, own, other = FAMILIES[name]
    p, q, ours = twin(*own), twin(*other), member(name, own)
    if name in CONTINUOUS:
        ends = p.support() if name == "Cauchy" else (p.ppf(1e-25), p.isf(1e-25))
        wanted = integrate.quad(lambda x: p.pdf(x) * (p.logpdf(x) - q.logpdf(x)), *ends, limit=200)[0]
    else:
        wanted = special.rel_entr(p.pmf(np.arange(200)), q.pmf(np.arange(200))).sum()
    assert_close(ours.kl_loss(name, *doubles(*other)), wanted, 1e-6)
    assert_close(member(name, other).kl_loss(name, *doubles(*other, *own)), wanted, 1e-6)
    if name != "Poisson":
        assert_close(ours.cross_entropy(name, *doubles(*other)), wanted + p.entropy(), 1e-6)


def test_a_divergence_is_infinite_only_beyond_the_support():
    ends = Tensor([0.1, 0.2, 0.1]), Tensor([0.7, 0.7, 0.6])
    assert msd.Uniform(0.1, 0.7).kl_loss("Uniform", *ends).tolist() == [0, np.inf, np.inf]
    assert msd.HalfNormal(0.0, 1.0).kl_loss("HalfNormal", Tensor(1.0), Tensor(1.0)).item() == np.inf


@pytest.mark.parametrize("name", FAMILIES)
def test_samples_follow_the_distribution(name):
    twin, *members = FAMILIES[name]
    samples = member(name, list(np.array(members).T), ms.float32, seed=5).sample((50, 100))
    assert (samples.shape, samples.dtype) == ((50, 100, 2), ms.float32)
    for column, parameters in zip(samples.asnumpy().reshape(-1, 2).T, members, strict=True):
        points = np.unique(column)
        gaps = np.searchsorted(np.sort(column), points, "right") / column.size - twin(*parameters).cdf(points)
        assert np.abs(gaps).max() < 0.027  # Kolmogorov's bound at one in a thousand.


@pytest.mark.parametrize("name", FAMILIES)
def test_gradients_match_finite_differences(name):
    twin, parameters, _ = FAMILIES[name]
    ours, points = member(name, parameters), np.array([0.4, 0.9] if name in CONTINUOUS else [0.0])
    methods = {
        "log_prob": "logpdf" if name in CONTINUOUS else "logpmf",
        **({} if name in ("Beta", "StudentT") else TAILS),
    }
    for method, theirs in methods.items():
        got = ms.grad(ours, tuple(range(2, 2 + len(parameters))))(method, *doubles(points, *parameters))
        for slope, step in zip(got if len(parameters) > 1 else [got], 1e-6 * np.eye(len(parameters)), strict=True):
            ends = [getattr(twin(*(parameters + sign * step)), theirs)(points).sum() for sign in (1, -1)]
            assert slope.item() == pytest.approx((ends[0] - ends[1]) / 2e-6, 1e-6, 1e-8), method


@pytest.mark.parametrize("name", ["Normal", "Gamma", "Beta", "LogNormal", "Uniform", "StudentT"])
def test_samples_carry_gradients(name):
    twin, parameters, _ = FAMILIES[name]
    ours = member(name, parameters, seed=3)
    got = ms.grad(lambda *given: ours.sample((40000,), *given).square().mean(), (0, 1))(*doubles(*parameters))
    for slope, step in zip(got, 1e-4 * np.eye(len(parameters)), strict=False):
        ends = [twin(*(parameters + sign * step)).moment(2) for sign in (1, -1)]
        assert slope.item() == pytest.approx((ends[0] - ends[1]) / 2e-4, 0.12)


def test_gradients_stay_finite_off_the_support_and_far_out():
    points = Tensor([-50.0, -1, 0, 0.5, 300])
    for ours in msd.Normal(0.0, 1.0), msd.LogNormal(0.0, 1.0), msd.Laplace(0.0, 1.0), msd.HalfNormal(0.0, 1.0):
        for method in "prob", "cdf", "log_survival":
            slopes = ms.grad(ours, (1, 2, 3))(method, points, Tensor(0.0), Tensor(1.0))
            assert all(slope.isfinite().all() for slope in slopes), (ours, method)


def test_extreme_parameters():
    assert_close(msd.Gamma(1e6, 1.0).log_prob(Tensor(1e6)), stats.gamma.logpdf(1e6, 1e6), 1e-6)
    assert_close(msd.Poisson(1e6).log_prob(Tensor(1e6)), stats.poisson.logpmf(1e6, 1e6), 1e-6)
    assert msd.Beta(1e-4, 1e-4, seed=1).sample((4000,)).mean().item() == pytest.approx(0.5, abs=0.03)
    assert msd.Bernoulli().log_prob(Tensor([0.0, 1]), Tensor([0.0, 1])).tolist() == [0, 0]
    np.testing.assert_array_equal(msd.StudentT([1.0, 2.0, 4.0], 0.0, 1.0).var().asnumpy(), [np.nan, np.inf, 2])


def test_categorical():
    probs, other = np.array([[0.2, 0.5, 0.3], [0.6, 0.1, 0.3]]), np.array([0.1, 0.1, 0.8])
    ours, twins = msd.Categorical(probs, seed=1), [stats.rv_discrete(values=(range(3), row)) for row in probs]
    for method, theirs in {"prob": "pmf", "log_prob": "logpmf", **TAILS}.items():
        wanted = np.hstack([getattr(twin, theirs)(COUNTS) for twin in twins])
        np.testing.assert_allclose(ours(method, Tensor(COUNTS)).asnumpy(), wanted, 1e-6, 1e-7, err_msg=method)
    for method, theirs in {"mean": "mean", "var": "var", "sd": "std"}.items():
        assert_close(ours(method), [[getattr(twin, theirs)()] for twin in twins], 1e-6)
    assert_close(ours.entropy(), stats.entropy(probs, axis=1), 1e-6)
    assert_close(ours.kl_loss("Categorical", Tensor(other)), stats.entropy(probs, other[None], axis=1), 1e-6)
    assert (ours.mode().tolist(), ours.mode().dtype) == ([1, 0], ms.int32)
    samples = ours.sample((5000,)).asnumpy()
    np.testing.assert_allclose([np.bincount(column) / 5000 for column in samples.T], probs, atol=0.025)
    assert ours.sample((0, 3)).shape == (0, 3, 2) and msd.Categorical(other).sample().shape == ()
    slope = ms.grad(lambda given: ours.log_prob(Tensor([1, 2]), given))(Tensor(probs))
    assert_close(slope, [[0, 2, 0], [0, 0, 1 / 0.3]], 1e-6)


def test_parameters_by_keyword_and_their_dtypes():
    x, ours = Tensor([0.5, 2.0]), msd.Normal(sd=2.0)
    assert ours.batch_shape is None and ours.get_dist_type() == "Normal"
    assert_close(ours.prob(x, mean=Tensor(1.0)), stats.norm.pdf([0.5, 2], 1, 2), 1e-6)
    assert ours.kl_loss("Normal", mean_b=x, sd_b=Tensor(2.0), mean=x).tolist() == [0, 0]
    assert msd.Bernoulli().mean(probs1=x / 4).tolist() == [0.125, 0.5]
    assert msd.Normal(np.zeros(3), 1).prob(Tensor([1])).dtype is ms.float32
    assert msd.Normal(np.zeros(3, np.float16), 1).mean().dtype is ms.float16
    assert msd.Poisson(2.0, dtype=ms.int64).sample().dtype is ms.int64
    assert repr(msd.Uniform(0, 2)) == "Uniform(low = 0.0, high = 2.0)"
    assert isinstance(msd.Gumbel(0.0, 1.0).bijector, msb.Invert) and msd.LogNormal([0.0], 1.0).broadcast_shape == (1,)


def test_results_do_not_alias_the_parameters():
    ours = msd.Poisson([2.0, 3.0], dtype=ms.float64)
    ours.mean().add_(1)
    means = msd.Normal(0.0, [1.0, 2.0]).mean()
    means[0] = 5
    assert (ours.rate.tolist(), means.tolist()) == ([2, 3], [5, 0])


def test_seeds():
    first, second = (msd.Normal(0.0, 1.0, seed=7) for _ in range(2))
    draws = first.sample((3,)).tolist()
    assert draws == second.sample((3,)).tolist() != first.sample((3,)).tolist()
    shifted = msd.TransformedDistribution(msb.ScalarAffine(), msd.Normal(0.0, 1.0, seed=1), seed=7)
    assert shifted.sample((3,)).tolist() == draws
    unseeded, runs = msd.LogNormal(0.0, 1.0), []
    for seed in 1, 2, 1:
        ms.set_seed(seed)
        runs.append(unseeded.sample().item())
    assert runs[0] == runs[2] != runs[1]


class Likelihood(nn.Cell):
    def __init__(self):
        super().__init__()
        self.normal = msd.Normal(ms.Parameter(Tensor(0.0), "mean"), 1.0)

    def construct(self, x):
        return -self.normal.log_prob(x).mean()


def test_fitting_a_parameter():
    for net in Likelihood(), copy.deepcopy(Likelihood()), pickle.loads(pickle.dumps(Likelihood())):
        nn.TrainOneStepCell(net, nn.SGD(net.trainable_params(), 1.0))(Tensor([2.0, 4.0]))
        assert net.normal.mean().item() == 3


def test_a_subclass_gets_what_follows_from_its_definitions():
    class Rayleigh(msd.Distribution):
        def __init__(self, scale=None):
            super().__init__(None, ms.float32, "Rayleigh", {"param_dict": {"scale": scale}})
            self._scale = self._add_parameter(scale, "scale")

        def _log_survival(self, value, scale=None):
            return -((value / self._check_param_type(scale)) ** 2) / 2

        def _entropy(self, scale=None):
            return 1 + (self._check_param_type(scale) / 2**0.5).log() + np.euler_gamma / 2

        def _kl_loss(self, dist, scale_b, scale=None):
            ratio = (self._check_param_type(scale) / scale_b) ** 2
            return ratio - 1 - ratio.log()

    x, twin = np.array([0.5, 3.0], np.float32), stats.rayleigh(scale=2)
    for method, theirs in TAILS.items():
        assert_close(Rayleigh(2.0)(method, Tensor(x)), getattr(twin, theirs)(x), 1e-5)
    wanted = -twin.expect(stats.rayleigh(scale=3).logpdf)
    assert_close(Rayleigh().cross_entropy("Rayleigh", Tensor(3.0), Tensor(2.0)), wanted, 1e-5)
    with pytest.raises(NotImplementedError, match="Rayleigh: 'prob'"):
        Rayleigh(2.0).prob(Tensor(x))


BIJECTORS = [
    (msb.Exp(), np.exp),
    (msb.PowerTransform([0.0, 0.5, 1.0]), lambda x: special.inv_boxcox(x, [0, 0.5, 1])),
    (msb.ScalarAffine([2.0, -0.5, 1.0], 3.0), lambda x: x * [2, -0.5, 1] + 3),
    (msb.Softplus([1.0, 30.0, -2.0]), lambda x: np.logaddexp(0, x * [1, 30, -2]) / [1, 30, -2]),
    (msb.GumbelCDF(0.5, 2.0), stats.gumbel_r(0.5, 2).cdf),
    (msb.Invert(msb.ScalarAffine(4.0)), lambda x: x / 4),
]


@pytest.mark.parametrize(("bijector", "reference"), BIJECTORS, ids=lambda value: getattr(value, "name", ""))
def test_bijectors(bijector, reference):
    x = np.array([[-0.6], [0.0], [0.3], [5.0]]) + np.zeros(3)
    y, log_slope = reference(x), np.log(np.abs(reference(x + 1e-6) - reference(x - 1e-6)) / 2e-6)
    for method, point, wanted in [
        ("forward", x, y),
        ("inverse", y, x),
        ("forward_log_jacobian", x, log_slope),
        ("inverse_log_jacobian", y, -log_slope),
    ]:
        got = bijector(method, Tensor(point))
        assert got.dtype is ms.float64
        np.testing.assert_allclose(np.broadcast_to(got.asnumpy(), x.shape), wanted, 1e-7, 1e-7, err_msg=method)


@pytest.mark.parametrize(
    ("ours", "twin"),
    [
        (msb.Exp()(msd.Normal(0.0, 0.8)), stats.lognorm(0.8)),
        (msb.ScalarAffine([-2.0, 3.0], 1.0)(msd.Normal(0.0, 1.0)), stats.norm(1, [2, 3])),
        (msb.ScalarAffine(-1.0)(msd.Gumbel(0.0, 3.0)), stats.gumbel_l(0, 3)),
        (msb.Invert(msb.Exp())(msb.Exp()(msd.Logistic(0.0, 1.0))), stats.logistic()),
        (msb.GumbelCDF()(msd.Gumbel(0.0, 1.0)), stats.uniform()),
    ],
)
def test_transformed_distributions(ours, twin):
    points = np.array([[-3], [-0.2], [0.1], [0.75], [2], [7]])
    for method, theirs in {"prob": "pdf", "log_prob": "logpdf", **TAILS}.items():
        with ms._no_grad():
            got = ours(method, Tensor(points))
        np.testing.assert_allclose(got.asnumpy(), getattr(twin, theirs)(points), 2e-5, 1e-6, err_msg=method)
    ms.set_seed(0)
    shares = twin.cdf(ours.sample((3000,)).asnumpy()).reshape(3000, -1)
    assert stats.kstest(shares.ravel(), "uniform").pvalue > 1e-3
    assert shares.shape[1] == 1 or abs(np.corrcoef(shares.T)[0, 1]) < 0.1


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "Normal: 'sd' must be positive, got -2", lambda: msd.Normal(0.0, [1.0, -2.0])),
        (ValueError, "'high' must be above 'low', got 1", lambda: msd.Uniform([0.0, 1.0], 1.0)),
        (ValueError, r"'probs' must be in \(0, 1\)", lambda: msd.Bernoulli(1.0)),
        (ValueError, "must sum to 1", lambda: msd.Categorical([0.2, 0.2])),
        (ValueError, "must have classes", lambda: msd.Categorical(0.2)),
        (ValueError, "must broadcast", lambda: msd.Normal([0.0, 1.0], [1.0, 2.0, 3.0])),
        (ValueError, "'seed' must not be negative", lambda: msd.Normal(seed=-1)),
        (ValueError, "'dist' must be 'Normal'", lambda: msd.Normal(0.0, 1.0).kl_loss("Cauchy", *doubles(0, 1))),
        (ValueError, "'probs_b'", lambda: msd.Categorical([0.5, 0.5]).kl_loss("Categorical", Tensor([1.0]))),
        (ValueError, "positive and finite, got -0.5", lambda: msd.Gamma(rate=1.0).sample((), Tensor(-0.5))),
        (ValueError, "constant slope", lambda: msb.Exp()(msd.Normal(0.0, 1.0)).mean()),
        (ValueError, "'power' must not be negative", lambda: msb.PowerTransform(-1.0)),
        (ValueError, "'scale' must be positive", lambda: msb.GumbelCDF(0.0, 0.0)),
        (TypeError, "'dtype' must be a floating-point", lambda: msd.Normal(dtype=ms.int32)),
        (TypeError, "'mean' must be a number", lambda: msd.Normal(True, 1.0)),
        (TypeError, "one dtype", lambda: msd.Normal(np.zeros(1, np.float16), np.ones(1, np.float32))),
        (TypeError, "'mean' must be given", lambda: msd.Normal().mean()),
        (TypeError, "'sd_b' must be a Tensor", lambda: msd.Normal(0.0, 1.0).kl_loss("Normal", Tensor(1.0))),
        (TypeError, "'rate' must be one of mean, sd", lambda: msd.Normal().mean(rate=Tensor(1.0))),
        (TypeError, "'value' must be a Tensor", lambda: msd.Normal(0.0, 1.0).prob(1.0)),
        (TypeError, "'value' must have a floating", lambda: msb.Exp().forward(Tensor([1]))),
        (TypeError, "floating-point dtype", lambda: msb.Exp()(msd.Bernoulli(0.5))),
        (NotImplementedError, "'median'", lambda: msd.Normal(0.0, 1.0)("median")),
    ],
)
def test_bad_calls(error, words, call):
    with pytest.raises(error, match=words):
        call()
