"""The CUDA engine: half precision, channels-last, and one captured graph for each call."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ..frames import Image
from ..networks.base import Network
from .base import Template
from .graphs import Embed, Locate, blank


def fold_normalisation(network: nn.Module) -> None:
    """Merges each batch normalisation into the convolution that is declared just before it."""
    for parent in list(network.modules()):
        for (name, layer), (next_name, following) in itertools.pairwise(list(parent.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                parent.add_module(name, fuse_conv_bn_eval(layer, following))
                parent.add_module(next_name, nn.Identity())


class Replay:
    """Records a function of fixed buffers as a CUDA graph. On the CPU, as in tests, it only calls it."""

    def __init__(self, function: Callable[[], None], device: torch.device) -> None:
        self._function, self._device = function, device
        self._graph: torch.cuda.CUDAGraph | None = None
        if device.type == "cuda":
            with torch.cuda.device(device), torch.backends.cudnn.flags(enabled=True, benchmark=True):
                stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
                stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(stream):
                    for _ in range(3):  # the libraries choose their kernels and allocate before the capture
                        function()
                with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
                    function()

    def __call__(self) -> None:
        if self._graph is None:
            self._function()
        else:
            self._graph.replay()
            torch.cuda.current_stream(self._device).synchronize()


class CudaEngine:
    """The graphs include the copies from and to pinned memory: a crop in, the cells out."""

    name = "cuda graph f16"

    @torch.no_grad()
    def __init__(self, network: Network, device: str) -> None:
        self.config, self.device = network.config, device
        target = torch.device(device)
        fold_normalisation(network.eval())
        network.to(target, torch.float16, memory_format=torch.channels_last)  # type: ignore[call-overload]
        embed, locate = Embed(network), Locate(network)

        def pinned(like: Tensor) -> Tensor:
            return torch.empty(like.shape, dtype=like.dtype, pin_memory=target.type == "cuda").copy_(like)

        def sent(buffer: Tensor) -> Tensor:
            return buffer.to(target, non_blocking=True)

        template, extent = map(pinned, embed.example())
        search = pinned(blank(network, self.config.search_size))
        self._made = [part.contiguous() for part in embed(sent(template), sent(extent))]
        self._slot = [part.clone() for part in self._made]
        cells = pinned(locate(sent(search), *self._slot))

        def run_embed() -> None:
            _copy(self._made, embed(sent(template), sent(extent)))

        def run_locate() -> None:
            cells.copy_(locate(sent(search), *self._slot), non_blocking=True)

        self._embed, self._locate = Replay(run_embed, target), Replay(run_locate, target)
        self._template, self._extent, self._search, self._cells = (
            b.numpy() for b in (template, extent, search, cells)
        )
        self._bound: Template = None

    @torch.no_grad()
    def embed(self, crop: Image, extent: tuple[float, float]) -> Template:
        self._template[0], self._extent[0] = crop, extent
        self._embed()
        return [part.clone() for part in self._made]

    @torch.no_grad()
    def locate(self, crop: Image, template: Template) -> NDArray[np.float32]:
        if template is not self._bound:
            self._bound = template
            _copy(self._slot, template)
        self._search[0] = crop
        self._locate()
        return np.array(self._cells)


def _copy(targets: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    for target, source in zip(targets, sources, strict=True):
        target.copy_(source)
