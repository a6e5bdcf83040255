"""The training loop of a torch model, in steps, so that the loss can be taken outside it."""

from __future__ import annotations

import copy
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from ._errors import MethodError


class Training:
    """Adam on the logits of the labelled nodes. It keeps the first epoch with the best validation accuracy."""

    def __init__(
        self, model: Module, graph: Any, learning_rate: float, weight_decay: float, labelled: list[int] | None = None
    ) -> None:
        self.model = model
        self.inputs = _inputs(model, graph)
        device = self.inputs[0].device
        self.y = _tensor(graph.y).to(device)
        self.validation = _tensor(graph.val_mask).to(device).nonzero().flatten()
        in_loss = _tensor(graph.train_mask).nonzero().flatten() if labelled is None else torch.tensor(labelled)
        self.labelled = in_loss.to(device)
        self.balanced = getattr(graph, "balanced", False)

        # This also gives lazy layers their sizes, before the optimiser sees them.
        _check_logits(_evaluate(model, self.inputs), graph)
        self.optimiser = torch.optim.Adam(model.parameters(), lr=learning_rate, weight_decay=weight_decay)
        self.logits = torch.empty(0)
        self.most_hits = -1.0
        self.best_state: dict[str, Any] | None = None

    def forward(self) -> Tensor:
        """The logits of the labelled nodes."""
        self.model.train()
        with torch.enable_grad():
            self.logits = self.model(*self.inputs)[self.labelled]
        return self.logits

    def backward(self, gradient: Any) -> None:
        """One step down `gradient`, which is that of the loss with respect to those logits."""
        self.optimiser.zero_grad()
        torch.autograd.backward(self.logits, torch.as_tensor(gradient).to(self.logits))
        self.optimiser.step()

        classes = self.y[self.validation]
        is_right = _evaluate(self.model, self.inputs)[self.validation].argmax(dim=1) == classes
        hits = float((is_right * self._weights(classes)).sum())
        if hits > self.most_hits or len(classes) == 0:
            self.most_hits, self.best_state = hits, copy.deepcopy(self.model.state_dict())

    def step_on_labels(self) -> None:
        """Both, with the cross-entropy as the loss."""
        logits = self.forward().detach().requires_grad_()
        classes = self.y[self.labelled]
        with torch.enable_grad():
            weights = self._weights(classes)
            loss = (
                torch.nn.functional.cross_entropy(logits, classes, reduction="none") * weights
            ).sum() / weights.sum()
        self.backward(torch.autograd.grad(loss, logits)[0])

    def finish(self) -> None:
        if self.best_state is not None:
            self.model.load_state_dict(self.best_state)
        self.model.eval()

    def _weights(self, classes: Tensor) -> Tensor:
        return 1 / torch.bincount(classes)[classes] if self.balanced else torch.ones_like(classes)


def predict(model: Module, graph: Any) -> Any:
    return _evaluate(model, _inputs(model, graph))


def _evaluate(model: Module, inputs: tuple[Tensor, Tensor]) -> Any:
    model.eval()
    with torch.no_grad():
        return model(*inputs)


def _inputs(model: Module, graph: Any) -> tuple[Tensor, Tensor]:
    """`x` and `edge_index`, on the model's device. The model forgets any graph that it has cached."""
    for layer in model.modules():
        # PyG's `cached=True` would answer with the training graph's edges, whatever triggers were added since.
        for key in vars(layer):
            if key.startswith("_cached_"):
                setattr(layer, key, None)
    weights = next((weights for weights in model.parameters() if weights.is_floating_point()), torch.empty(0))
    return _tensor(graph.x).to(weights.device, weights.dtype), _tensor(graph.edge_index).to(weights.device)


def _tensor(array: Any) -> Tensor:
    is_read_only = not isinstance(array, Tensor) and not array.flags.writeable
    return torch.as_tensor(array.copy() if is_read_only else array)


def _check_logits(logits: Any, graph: Any) -> None:
    classes = getattr(graph, "num_classes", None)
    shape = tuple(logits.shape) if isinstance(logits, Tensor) else ()
    if len(shape) != 2 or shape[0] != graph.num_nodes or classes not in (None, shape[1]):
        found = f"one of shape {list(shape)}" if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
        wanted = f"[{graph.num_nodes}, {classes or 'classes'}]"
        raise MethodError(f"the model must return a tensor of logits of shape {wanted}, but it returns {found}")
