"""Questionnaire methods in their serving form, and the rules that they share."""

from typing import Literal, TypeAlias, get_args

MethodName: TypeAlias = Literal["adl", "dtree", "popu", "posterior"]
METHODS: tuple[str, ...] = get_args(MethodName)
