//! Declaring Python functions by their Rust signatures.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::prelude::*;
use pyo3::types::PyCFunction;
use rustspore_core::{Error, memory};

use crate::convert::ToPython;
use crate::errors::{Failure, Outcome};
use crate::{finalizing, handle};

thread_local! {
    /// Whether the engine was entered from Python on this thread, and has not released the GIL since.
    static HOLDS_GIL: Cell<bool> = const { Cell::new(false) };
}

/// Runs long work with the GIL released. The engine's own threads never held it.
pub fn release_gil(work: &mut (dyn FnMut() + Send)) {
    // Work for a destructor at exit keeps the GIL, which its callbacks could not get back.
    if !finalizing::has_begun() && HOLDS_GIL.replace(false) {
        Python::attach(|py| py.detach(work));
        HOLDS_GIL.set(true);
    } else {
        work();
    }
}

/// The boundary that every call into the engine passes: it converts the result, and turns a panic into an
/// ordinary exception.
#[inline]
pub fn call<T: ToPython>(py: Python<'_>, name: &'static str, body: impl FnOnce() -> Outcome<T>) -> PyResult<Py<PyAny>> {
    if T::IS_HANDLE { handle::making(py, || enter(py, name, body)) } else { enter(py, name, body) }
}

#[inline]
fn enter<T: ToPython>(py: Python<'_>, name: &'static str, body: impl FnOnce() -> Outcome<T>) -> PyResult<Py<PyAny>> {
    finalizing::guard_thread();
    let held = HOLDS_GIL.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(|| memory::with_scratch(body)));
    HOLDS_GIL.set(held);
    match outcome {
        Ok(Ok(value)) => value.to_python(py),
        Ok(Err(failure)) => Err(named(failure, name)),
        Err(payload) => Err(panicked(&*payload, name)),
    }
}

#[cold]
fn panicked(payload: &(dyn Any + Send), name: &str) -> PyErr {
    Failure::Engine(Error::internal(if name.is_empty() { "engine" } else { name }, payload)).into()
}

#[cold]
fn named(failure: Failure, name: &'static str) -> PyErr {
    match failure {
        Failure::Engine(error) if !name.is_empty() => Failure::Engine(error.in_call(name)).into(),
        other => other.into(),
    }
}

/// The body of a binding that cannot fail.
pub fn done<T>(value: T) -> Outcome<T> {
    Ok(value)
}

/// The Python hint for what a binding returns. The closure is never called; it only carries the type.
pub fn result_hint<A, T: ToPython>(_: impl FnOnce(A) -> Outcome<T>) -> String {
    T::hint()
}

type Hint = fn() -> String;

/// One function of a submodule. These are data, since code to register each would take megabytes.
pub struct Binding {
    pub name: &'static str,
    pub arguments: &'static [(&'static str, Hint)],
    pub result: Hint,
    pub wrap: for<'py> fn(&Bound<'py, PyModule>) -> PyResult<Bound<'py, PyCFunction>>,
}

/// Adds the submodule `mindspore._native.<name>`. Its `__stub__` is the text of its `.pyi` file.
pub fn submodule(parent: &Bound<'_, PyModule>, name: &str, bindings: &[Binding]) -> PyResult<()> {
    let path = format!("mindspore._native.{name}");
    let (module, mut stub) = (PyModule::new(parent.py(), &path)?, String::new());
    for Binding { name, arguments, result, wrap } in bindings {
        let listed = String::from_iter(arguments.iter().map(|(name, hint)| format!("{name}: {}, ", hint())));
        let end = if arguments.is_empty() { "" } else { "/" };
        stub += &format!("def {name}({listed}{end}) -> {}: ...\n", result());
        module.add_function(wrap(&module)?)?;
    }
    module.add("__stub__", stub)?;
    parent.add(name, &module)?;
    parent.py().import("sys")?.getattr("modules")?.set_item(path, &module)
}

/// Defines `register`, which adds a submodule of functions with positional arguments.
///
/// Each entry is `name(argument: Type, ...) => expression;`. The types implement `FromPython`; the expression
/// is a `Result` of a `ToPython` type. Errors name the function and the argument as they are spelt here; an
/// entry that starts with `@inner` leaves errors the names they have. In `name as "public"(...)`, errors show the
/// public name, for a binding that users know by another. An entry marked `#[replayed]` runs through
/// [`rustspore_core::capture::replayed`], whose terms it must meet.
macro_rules! bind {
    (mod $module:ident; $($(#[$wrapper:ident])? $(@$inner:ident)? $name:ident $(as $public:literal)? ($($argument:ident: $type:ty),*) => $body:expr;)*) => {
        // A module of their own keeps the generated functions from hiding the names that the bodies use.
        mod bodies {
            use super::*;
            pub(super) struct Bodies;
            impl Bodies {$(
                #[inline]
                pub(super) fn $name(arguments: ($($type,)*)) -> $crate::errors::Outcome<impl $crate::convert::ToPython + use<>> {
                    #[allow(clippy::needless_question_mark, clippy::unit_arg)]
                    let body = |($($argument,)*): ($($type,)*)| -> $crate::errors::Outcome<_> { Ok($body?) };
                    $(let body = |arguments| rustspore_core::capture::$wrapper(body, arguments);)?
                    body(arguments)
                }
            )*}
        }

        pub fn register(parent: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
            const BINDINGS: &[$crate::bind::Binding] = &[$({
                #[pyo3::pyfunction]
                #[allow(clippy::too_many_arguments)]
                fn $name(py: pyo3::Python<'_>, $($argument: &pyo3::Bound<'_, pyo3::PyAny>),*) -> pyo3::PyResult<pyo3::Py<pyo3::PyAny>> {
                    let shown = [$($public,)? stringify!($name)][0];
                    let name = [$({ let _ = stringify!($inner); "" },)? shown][0];
                    $crate::bind::call(py, name, || {
                        bodies::Bodies::$name(($($crate::convert::argument(shown, stringify!($argument), $argument)?,)*))
                    })
                }
                $crate::bind::Binding {
                    name: stringify!($name),
                    arguments: &[$((stringify!($argument), <$type as $crate::convert::FromPython>::hint)),*],
                    result: || $crate::bind::result_hint(bodies::Bodies::$name),
                    wrap: |module| pyo3::wrap_pyfunction!($name, module),
                }
            }),*];
            $crate::bind::submodule(parent, stringify!($module), BINDINGS)
        }
    };
}
pub(crate) use bind;
