use std::collections::HashMap;
use std::ops::Index;

use burn::tensor::{Device, Tensor};
use cdca_graph::{Matrix, Rng};
use rand::RngExt;
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

use crate::ModelError;
use crate::ops::{download, upload};

/// The version of the safetensors files written here, kept in their metadata under [`VERSION_KEY`].
const FORMAT_VERSION: &str = "1";
const VERSION_KEY: &str = "cdca_format";

/// The named weight matrices of a model. A clone shares their memory.
#[derive(Debug, Clone, Default)]
pub struct Weights {
    names: Vec<String>,
    tensors: Vec<Tensor<2>>,
}

/// How a weight matrix starts.
#[derive(Debug, Clone, Copy)]
pub enum Init {
    /// Uniform within `±sqrt(6 / (rows + columns))`, as in PyG's graph layers.
    Glorot,
    /// Uniform within `±1 / sqrt(inputs)`, as in PyTorch's linear layers.
    Linear {
        /// The width of the layer's input.
        inputs: usize,
    },
}

impl Init {
    /// Draws a matrix.
    pub fn draw(self, [rows, width]: [usize; 2], rng: &mut Rng) -> Matrix {
        let bound = match self {
            Self::Glorot => (6.0 / (rows + width) as f32).sqrt(),
            Self::Linear { inputs } => (inputs as f32).sqrt().recip(),
        };
        Matrix::from_fn(rows, width, |_, _| bound * (2.0 * rng.random::<f32>() - 1.0))
    }
}

impl Weights {
    /// Adds a matrix.
    pub fn push(&mut self, name: impl Into<String>, values: Matrix, device: &Device) {
        self.names.push(name.into());
        self.tensors.push(upload(values, device));
    }

    /// The names, in the order in which they were added.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The matrices, in the same order.
    pub fn tensors(&self) -> &[Tensor<2>] {
        &self.tensors
    }

    /// The matrices, to replace them.
    pub fn tensors_mut(&mut self) -> &mut Vec<Tensor<2>> {
        &mut self.tensors
    }

    /// A safetensors file of these weights, with `metadata` in its header.
    pub fn to_safetensors(&self, mut metadata: HashMap<String, String>) -> Result<Vec<u8>, ModelError> {
        metadata.insert(VERSION_KEY.into(), FORMAT_VERSION.into());
        let bytes = |tensor: &Tensor<2>| {
            Ok(download(tensor.clone())?.values().iter().flat_map(|value| value.to_le_bytes()).collect())
        };
        let buffers: Vec<Vec<u8>> = self.tensors.iter().map(bytes).collect::<Result<_, ModelError>>()?;
        let views =
            self.tensors.iter().zip(&buffers).map(|(t, bytes)| TensorView::new(Dtype::F32, t.dims().into(), bytes));
        let views: Vec<_> = views.collect::<Result<_, _>>().map_err(unusable)?;
        safetensors::serialize(self.names.iter().zip(views), Some(metadata)).map_err(unusable)
    }

    /// The metadata of a safetensors file.
    pub fn metadata(file: &[u8]) -> Result<HashMap<String, String>, ModelError> {
        let metadata = SafeTensors::read_metadata(file).map_err(unusable)?.1.metadata().clone().unwrap_or_default();
        match metadata.get(VERSION_KEY) {
            Some(version) if version != FORMAT_VERSION => {
                Err(unusable(format!("their format is version {version}, and this cdca reads {FORMAT_VERSION}")))
            }
            _ => Ok(metadata),
        }
    }

    /// [`Weights::load_safetensors`] for several models that were saved as one.
    pub fn load_parts(parts: Vec<&mut Weights>, file: &[u8]) -> Result<(), ModelError> {
        let mut whole: Self = parts.iter().map(|part| &**part).collect();
        whole.load_safetensors(file)?;
        parts.into_iter().flat_map(|part| &mut part.tensors).zip(whole.tensors).for_each(|(old, new)| *old = new);
        Ok(())
    }

    /// Replaces every matrix by its namesake in a safetensors file, which must hold exactly these names and shapes.
    pub fn load_safetensors(&mut self, file: &[u8]) -> Result<(), ModelError> {
        Self::metadata(file)?;
        let stored = SafeTensors::deserialize(file).map_err(unusable)?;
        if stored.len() != self.names.len() {
            return Err(unusable(format!("the file has {} matrices and the model {}", stored.len(), self.names.len())));
        }
        let load = |(name, old): (&String, &Tensor<2>)| {
            let (view, [rows, width]) = (stored.tensor(name).map_err(unusable)?, old.dims());
            if view.dtype() != Dtype::F32 || view.shape() != [rows, width] {
                let found = format!("{:?} {:?}", view.dtype(), view.shape());
                return Err(unusable(format!("{name} is {found}, and the model needs F32 [{rows}, {width}]")));
            }
            let values = view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
            Ok(upload(Matrix::new(rows, width, values)?, &old.device()))
        };
        self.tensors = self.names.iter().zip(&self.tensors).map(load).collect::<Result<_, _>>()?;
        Ok(())
    }
}

/// The matrices of several models in one, for one file.
impl<'a> FromIterator<&'a Weights> for Weights {
    fn from_iter<I: IntoIterator<Item = &'a Weights>>(parts: I) -> Self {
        let named = parts.into_iter().flat_map(|part| part.names.iter().cloned().zip(part.tensors.iter().cloned()));
        let (names, tensors) = named.unzip();
        Self { names, tensors }
    }
}

fn unusable(cause: impl ToString) -> ModelError {
    ModelError::Weights(cause.to_string())
}

impl Index<&str> for Weights {
    type Output = Tensor<2>;

    fn index(&self, name: &str) -> &Tensor<2> {
        let position = self.names.iter().position(|known| known == name);
        &self.tensors[position.unwrap_or_else(|| panic!("the model has no weights called {name}"))]
    }
}

/// A model whose weights an optimiser can change.
pub trait Trainable: Clone {
    /// All of its weights.
    fn weights_mut(&mut self) -> &mut Weights;

    /// A copy whose weights collect gradients.
    fn tracked(&self) -> Self {
        let mut tracked = self.clone();
        tracked.weights_mut().tensors.iter_mut().for_each(|tensor| *tensor = tensor.clone().autodiff().require_grad());
        tracked
    }
}

impl Trainable for Weights {
    fn weights_mut(&mut self) -> &mut Weights {
        self
    }
}
