"""The two fixed-shape functions that every engine runs, and their ONNX form."""

from __future__ import annotations

import io
import warnings

import torch
from torch import Tensor, nn

from ..networks.base import Network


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
    """`crop` (1, S, S, 3) and the tensors of the first, then the recent template, to (5, cells).

    The rows are the raw score and the distances to the left, top, right and bottom. Distances
    keep their accuracy in 16 bits, which coordinates would not.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, crop: Tensor, *templates: Tensor) -> Tensor:
        half = len(templates) // 2
        image = crop.to(self.network.mean.dtype).permute(0, 3, 1, 2)
        found = self.network.locate(image, list(templates[:half]), list(templates[half:]))
        return torch.cat([found.score[:, None], found.sides.transpose(1, 2)], 1)[0]


def blank(network: Network, size: int) -> Tensor:
    return torch.zeros(1, size, size, 3, dtype=torch.uint8, device=network.mean.device)


@torch.no_grad()
def to_onnx(network: Network) -> dict[str, bytes]:
    """The graphs `embed` and `locate`."""
    embed, locate = Embed(network).eval(), Locate(network).eval()
    template = embed(*embed.example())
    names = {role: [f"{role}_{i}" for i in range(len(template))] for role in ("template", "first", "recent")}
    search = blank(network, network.config.search_size), *template, *(part.clone() for part in template)
    return {
        "embed": _export(embed, embed.example(), ["crop", "extent"], names["template"]),
        "locate": _export(locate, search, ["crop", *names["first"], *names["recent"]], ["cells"]),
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
