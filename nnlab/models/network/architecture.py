"""Which layers a network has, in which order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from nnlab.core.saved import Saved
from nnlab.models.network.convolution import Convolution, InputConvolution
from nnlab.models.network.layers import ACTIVATIONS, Dense, Dropout, Layer
from nnlab.models.network.normalisation import BatchNorm
from nnlab.models.network.pooling import ChannelsLast, MaxPool, Reshape


@dataclass(frozen=True)
class Architecture(Saved, tag="architecture"):
    inputs: tuple[int, ...]  # the shape of one example
    outputs: int
    loss: str
    hidden: tuple[int, ...] = ()
    activation: str = "relu"
    batch_norm: bool = False
    input_dropout: float = 0.0
    hidden_dropout: float = 0.0
    channels: tuple[int, ...] = ()  # of each convolutional block
    convolutions: int = 0  # in each block

    def layers(self) -> Iterator[Layer]:
        gain = ACTIVATIONS[self.activation].gain
        width = self.channels[-1] if self.channels else math.prod(self.inputs)
        yield from _dropout(self.input_dropout)
        yield from self._blocks(gain)
        yield Reshape(width)
        yield from _dropout(self.hidden_dropout if self.channels else 0)
        for units in self.hidden:
            yield Dense(width, units, gain * _spread(width, units))
            yield from self._activation(units)
            yield from _dropout(self.hidden_dropout)
            width = units
        # Pooled maxima are all large and positive, so after blocks the outputs start smaller.
        yield Dense(width, self.outputs, _spread(width, self.outputs) / (4 if self.channels else 1))

    def activations(self) -> int:
        """Roughly how many numbers one example gives rise to."""
        pixels = math.prod(self.inputs[1:])
        blocks = [count * max(pixels >> 2 * k, 4) for k, count in enumerate(self.channels)]
        return math.prod(self.inputs) + 3 * sum(self.hidden) + 4 * sum(blocks) * self.convolutions

    def _blocks(self, gain: float) -> Iterator[Layer]:
        if not self.channels:
            return
        before, *sides = self.inputs
        yield ChannelsLast()
        for block, channels in enumerate(self.channels):
            for number in range(self.convolutions):
                spread = gain / math.sqrt(9 * before)
                window = 2 if number == 0 and min(sides) >= 4 else 1
                if block == number == 0:
                    yield InputConvolution(before, channels, spread, window)
                else:
                    yield Convolution(before, channels, spread)
                    yield from [MaxPool(window)] if window > 1 else []
                yield from self._activation(channels)
                before, sides = channels, [-(-side // window) for side in sides]
        yield MaxPool(max(sides))

    def _activation(self, units: int) -> Iterator[Layer]:
        if self.batch_norm:
            yield BatchNorm(units)
        yield ACTIVATIONS[self.activation]()


def _dropout(share: float) -> list[Layer]:
    return [Dropout(share)] if share else []


def _spread(inputs: int, outputs: int) -> float:
    """Glorot and Bengio (2010): keeps both values and gradients about the same size."""
    return math.sqrt(2 / (inputs + outputs))
