"""The two fixed-shape functions that every engine runs, and their ONNX form."""

from __future__ import annotations

import io
import warnings

import torch
from torch import Tensor, nn

from ..networks.base import Network
from ..networks.layers import unit

FEATURES = 64
"""The most channels of a cell that the tracker's memory gets."""


class Embed(nn.Module):
    """`crop` (1, T, T, 3) uint8 BGR and `extent` (1, 2) to the template's tensors."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, crop: Tensor, extent: Tensor) -> tuple[Tensor, ...]:
        dtype = self.network.mean.dtype
        return tuple(self.network.embed(crop.to(dtype).permute(0, 3, 1, 2), extent.to(dtype)))

    def example(self) -> tuple[Tensor, Tensor]:
        return blank(self.network, self.network.config.template_size), self.network.mean.new_full(
            (1, 2), 0.5
        ).float()


class Locate(nn.Module):
    """`crop` (1, S, S, 3) and the template's tensors to (5 + features, cells).

    The rows are the raw score, the distances to the left, top, right and bottom, and features of
    length 1. Distances keep their accuracy in 16 bits, which coordinates would not.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, crop: Tensor, *template: Tensor) -> Tensor:
        image = crop.to(self.network.mean.dtype).permute(0, 3, 1, 2)
        found = self.network.locate(image, list(template))
        features = unit(found.features[:, :FEATURES].float())
        return torch.cat([found.score[:, None], found.sides.transpose(1, 2), features], 1)[0]


def blank(network: Network, size: int) -> Tensor:
    return torch.zeros(1, size, size, 3, dtype=torch.uint8, device=network.mean.device)


@torch.no_grad()
def to_onnx(network: Network) -> dict[str, bytes]:
    """The graphs `embed` and `locate`."""
    embed, locate = Embed(network).eval(), Locate(network).eval()
    template = embed(*embed.example())
    names = [f"template_{index}" for index in range(len(template))]
    search = blank(network, network.config.search_size), *template
    return {
        "embed": _export(embed, embed.example(), ["crop", "extent"], names),
        "locate": _export(locate, search, ["crop", *names], ["cells"]),
    }


def _export(module: nn.Module, example: tuple[Tensor, ...], inputs: list[str], outputs: list[str]) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # Tracing warns that shapes become constants, which is the aim. It is also several times
        # quicker than the dynamo exporter, and works on the older torch of a Jetson.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            example,
            buffer,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            opset_version=17,
            dynamo=False,
        )
    return buffer.getvalue()
