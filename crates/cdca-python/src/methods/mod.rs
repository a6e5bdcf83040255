//! Python methods as kinds in a registry. `cdca._registered` is the other side: it checks all that a method returns.

mod attack;
mod defense;
mod victim;

use std::sync::Arc;

use cdca_eval::Registry;
use cdca_graph::{Graph, Matrix, Seed};
use cdca_models::toml::Table;
use cdca_models::{Classifier, Context, Kind, Method, ModelError};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::arrays::matrix_of;
use crate::failure::{CallFailure, MethodException};
use crate::graph::{GraphContents, GraphHandle};
use crate::session::Session;
use crate::values::{dictionary_of, table_of};

/// A method as the Python half describes it.
#[derive(Debug, Clone)]
pub struct PythonKind {
    role: String,
    name: String,
    version: String,
    defaults: Table,
    object: Arc<Py<PyAny>>,
}

impl PythonKind {
    pub fn all(objects: &[Bound<'_, PyAny>]) -> PyResult<Vec<Self>> {
        objects.iter().map(Self::new).collect()
    }

    fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self {
            role: object.getattr("role")?.extract()?,
            name: object.getattr("name")?.extract()?,
            version: object.getattr("version")?.extract()?,
            defaults: table_of(object.getattr("defaults")?.cast()?)?,
            object: Arc::new(object.clone().unbind()),
        })
    }

    /// Adds it to `kinds`. `build` gets a way to call it with one config's settings.
    fn register<R: ?Sized + Method + 'static>(
        self,
        kinds: &mut Vec<Kind<R>>,
        session: &Session,
        build: fn(Configured) -> Result<Arc<R>, ModelError>,
    ) -> Result<(), CallFailure> {
        let Self { role, name, version, defaults, object } = self;
        if kinds.iter().any(|kind| kind.name == name) {
            return Err(CallFailure::Input(format!("{name} is a built-in {role}: give yours another `name`")));
        }
        let function = PythonFunction { object, owner: format!("the {role} {name}"), session: session.clone() };
        let configure = move |settings| build(Configured { function: function.clone(), settings });
        let mut kind = Kind::with_builder(&name, "Written in Python", move |_| defaults.clone(), configure);
        kind.takes_presets = false;
        kinds.push(kind.versioned(&version));
        Ok(())
    }
}

/// The built-in methods and `own`.
pub fn registry(own: Vec<PythonKind>, session: &Session) -> Result<Registry, CallFailure> {
    let mut registry = Registry::default();
    for kind in own {
        match kind.role.as_str() {
            "attack" => kind.register(&mut registry.attacks, session, attack::build),
            "defense" => kind.register(&mut registry.defenses, session, defense::build),
            _ => victim::with_recipe(kind)?.register(&mut registry.victims, session, victim::build),
        }?;
    }
    Ok(registry)
}

/// Something callable that belongs to a Python method.
#[derive(Debug, Clone)]
struct PythonFunction {
    object: Arc<Py<PyAny>>,
    owner: String,
    session: Session,
}

impl PythonFunction {
    /// Has `code` call it while Python's generators are seeded. An exception fails this run alone.
    fn call<T: Send + 'static>(
        &self,
        seed: Seed,
        code: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T> + Send + 'static,
    ) -> Result<T, ModelError> {
        let Self { object, owner, .. } = self.clone();
        self.session.call(move |py| {
            let seeded = py.import("cdca._seeding")?.call_method1("seeded_function", (&*object, seed.0))?;
            match code(&seeded) {
                Ok(value) => Ok(Ok(value)),
                Err(error) if error.is_instance_of::<PyException>(py) => {
                    Ok(Err(ModelError::foreign(MethodException::new(py, &owner, error)?)))
                }
                // Ctrl-C and `sys.exit` end the whole call.
                Err(interruption) => Err(interruption),
            }
        })
    }

    /// Another function of the same method.
    fn beside(&self, object: Py<PyAny>) -> Self {
        Self { object: Arc::new(object), ..self.clone() }
    }
}

/// A Python method with the settings of one config.
#[derive(Debug, Clone)]
struct Configured {
    function: PythonFunction,
    settings: Table,
}

impl Configured {
    /// Builds the method anew, and runs it on `graph`. `read` gets what it returns.
    fn start<T: Send + 'static>(
        &self,
        graph: GraphContents,
        more: Table,
        context: &Context,
        read: impl FnOnce(Bound<'_, PyAny>) -> PyResult<T> + Send + 'static,
    ) -> Result<T, ModelError> {
        let settings = self.settings.clone();
        let PythonFunction { owner, session, .. } = &self.function;
        // It has no steps to count, so it shows as a task of one.
        session.report(owner, 0, 1);
        let returned = self.function.call(context.seed, move |method| {
            let py = method.py();
            read(method.call((dictionary_of(py, &settings)?, GraphHandle(graph)), Some(&dictionary_of(py, &more)?))?)
        });
        session.report(owner, 1, 1);
        returned
    }
}

/// A function from a graph to a score for each node and class.
#[derive(Debug)]
struct PythonClassifier {
    function: PythonFunction,
    classes: usize,
    seed: Seed,
}

impl Classifier for PythonClassifier {
    fn scores(&self, graph: &Graph) -> Result<Matrix, ModelError> {
        let graph = unlabelled(graph, self.classes);
        self.function.call(self.seed.stream("prediction"), move |scores| matrix_of(&scores.call1((graph,))?))
    }
}

fn unlabelled(graph: &Graph, classes: usize) -> GraphHandle {
    GraphHandle(GraphContents::Unlabelled { graph: graph.clone(), classes })
}
