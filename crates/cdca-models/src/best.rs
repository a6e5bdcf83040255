use burn::backend::Dispatch;
use burn::tensor::Tensor;

use crate::Trainable;
use crate::kernels::Backward;

/// The first of some versions of a model that has the highest score. The scores stay on their device.
#[derive(Debug)]
pub struct Best<M>(Option<(Tensor<2>, M)>);

impl<M> Default for Best<M> {
    fn default() -> Self {
        Self(None)
    }
}

impl<M: Trainable> Best<M> {
    /// Keeps `model` if its `[1, 1]` score is above all before it.
    pub fn offer(&mut self, score: Tensor<2>, model: &M) {
        let score = score.without_autodiff();
        let mut model = model.clone();
        let Some((highest, mut leader)) = self.0.take() else {
            self.0 = Some((score, model));
            return;
        };
        let is_better = score.clone().greater(highest.clone()).float();
        let better = |new: Tensor<2>, old: Tensor<2>| {
            let [condition, new, old] = [is_better.clone(), new, old].map(Tensor::into_dispatch);
            Tensor::from_dispatch(Dispatch::choose(condition, new, old))
        };
        for (new, old) in model.weights_mut().tensors_mut().iter_mut().zip(leader.weights_mut().tensors()) {
            *new = better(new.clone(), old.clone());
        }
        self.0 = Some((better(score, highest), model));
    }

    /// The best, if any was offered.
    pub fn into_model(self) -> Option<M> {
        self.0.map(|(_, model)| model)
    }
}
