//! Access to the memory of burn-flex and burn-ndarray tensors.

use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, Flex, TensorMetadata, flex::FlexTensor};
use burn::tensor::TensorData;

use super::MatrixView;

pub(super) trait Host: Backend {
    fn contiguous(tensor: FloatTensor<Self>) -> FloatTensor<Self>;
    /// The values of a contiguous tensor.
    fn values(tensor: &FloatTensor<Self>) -> &[f32];
    /// The same to write to, copied first if another tensor shares them.
    fn values_mut(tensor: &mut FloatTensor<Self>) -> &mut [f32];
    fn wrap(data: TensorData) -> FloatTensor<Self>;

    fn view(tensor: &FloatTensor<Self>) -> MatrixView<'_> {
        let [rows, width] = tensor.shape().dims();
        MatrixView { values: Self::values(tensor), rows, width }
    }

    fn matrix(shape: [usize; 2], values: Vec<f32>) -> FloatTensor<Self> {
        Self::wrap(TensorData::new(values, shape))
    }

    /// A new tensor of zeros, after `fill` has written to it.
    fn output(shape: [usize; 2], fill: impl FnOnce(&mut [f32])) -> FloatTensor<Self> {
        let mut values = vec![0.0; shape[0] * shape[1]];
        fill(&mut values);
        Self::matrix(shape, values)
    }

    fn updated(tensor: FloatTensor<Self>, update: impl FnOnce(&mut [f32])) -> FloatTensor<Self> {
        let mut tensor = Self::contiguous(tensor);
        update(Self::values_mut(&mut tensor));
        tensor
    }
}

impl Host for Flex {
    fn contiguous(tensor: FlexTensor) -> FlexTensor {
        if tensor.is_contiguous() { tensor } else { tensor.to_contiguous() }
    }

    fn values(tensor: &FlexTensor) -> &[f32] {
        tensor.as_slice().expect("a contiguous f32 tensor")
    }

    fn values_mut(tensor: &mut FlexTensor) -> &mut [f32] {
        let (start, end) = tensor.layout().contiguous_offsets().expect("a contiguous tensor");
        &mut tensor.storage_mut()[start..end]
    }

    fn wrap(data: TensorData) -> FlexTensor {
        FlexTensor::from_data(data)
    }
}

#[cfg(feature = "ndarray")]
mod ndarray {
    use burn::backend::{NdArray, ndarray::NdArrayTensor};
    use burn::tensor::TensorData;

    impl super::Host for NdArray {
        fn contiguous(tensor: NdArrayTensor) -> NdArrayTensor {
            let NdArrayTensor::F32(storage) = tensor else { unreachable!("every tensor is f32") };
            let array = storage.into_shared();
            if array.is_standard_layout() { array } else { array.as_standard_layout().into_owned().into_shared() }
                .into()
        }

        fn values(tensor: &NdArrayTensor) -> &[f32] {
            let NdArrayTensor::F32(storage) = tensor else { unreachable!("every tensor is f32") };
            storage.view().to_slice().expect("a contiguous tensor")
        }

        fn values_mut(tensor: &mut NdArrayTensor) -> &mut [f32] {
            let NdArrayTensor::F32(storage) = tensor else { unreachable!("every tensor is f32") };
            storage.ensure_owned().as_slice_mut().expect("a contiguous tensor")
        }

        fn wrap(data: TensorData) -> NdArrayTensor {
            NdArrayTensor::from_data(data)
        }
    }
}
