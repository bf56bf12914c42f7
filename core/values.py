"""The types that every layer shares."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]


class Frozen(BaseModel):
    """Settings and small facts: immutable, stored as JSON, and a misspelt field is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants")
