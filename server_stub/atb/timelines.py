"""The timeline of an ultimate: tracks of clips in content, bound to one cast's units and damage.

A builder is registered for each type of track and of clip. A track's builder decides what each of its clips
is given, and calls theirs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from robots.files import Spec, quote, suggest
from server_stub.rules.battle import Body

# A battle stands still while a timeline plays.
MAX_TIMELINE_S = 30
# Clips may end with the timeline, whatever 0.1 + 0.2 comes to.
_SLACK_S = 1e-9

Vector = tuple[float, float, float]
Parameters = dict[str, bool | float | str]


class Clip(Spec):
    start_s: float = Field(ge=0)
    duration_s: float = Field(gt=0)


class ParametersClip(Clip):
    """Sets animator parameters on the track's units as it begins and as it ends."""

    type: Literal["parameters"] = "parameters"
    begin: Parameters
    end: Parameters = Field(default_factory=dict)


class PointClip(Clip):
    """Holds a point, offset from the track's units, for effects to refer to."""

    type: Literal["point"] = "point"
    offset: Vector = (0.0, 0.0, 0.0)


class SpawnClip(Clip):
    """Shows an effect for the length of the clip."""

    type: Literal["spawn"] = "spawn"
    effect: str
    placement: Literal["position", "offset", "child", "local_offset"]
    """At `vector` in the world; at `vector` from the reference; attached to it; or along its own axes."""
    reference: str | None = None
    """The name of the track whose units are the reference."""
    socket: str | None = None
    """A child of the reference, such as its hand."""
    vector: Vector = (0.0, 0.0, 0.0)
    pooled: bool = True

    @model_validator(mode="after")
    def _has_the_reference_it_needs(self) -> Self:
        if (self.placement == "position") != (self.reference is None):
            raise ValueError('every placement but "position" needs a "reference", and that one has none')
        return self


class DamageClip(Clip):
    """Shows the next of the cast's damage figures."""

    type: Literal["damage"]


class BannerClip(Clip):
    """Shows the skill's name."""

    type: Literal["banner"]


class Track(Spec):
    name: str


class BoundTrack(Track):
    bind: Literal["caster", "targets", "camera"]


class AnimationValueTrack(BoundTrack):
    type: Literal["animation_value"]
    clips: tuple[ParametersClip, ...]


class TransformTrack(BoundTrack):
    type: Literal["transform"]
    clips: tuple[PointClip, ...]


class EffectTrack(Track):
    type: Literal["effect"]
    clips: tuple[SpawnClip, ...]


class UiTrack(Track):
    type: Literal["ui"]
    clips: tuple[Annotated[DamageClip | BannerClip, Field(discriminator="type")], ...]


AnyTrack = Annotated[
    AnimationValueTrack | TransformTrack | EffectTrack | UiTrack, Field(discriminator="type")
]


class TimelineSpec(Spec):
    duration_s: float = Field(gt=0, le=MAX_TIMELINE_S)
    tracks: tuple[AnyTrack, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        bound = [track.name for track in self.tracks if isinstance(track, BoundTrack)]
        if len({track.name for track in self.tracks}) < len(self.tracks):
            raise ValueError("two tracks have the same name")
        for track in self.tracks:
            for clip in track.clips:
                if clip.start_s + clip.duration_s > self.duration_s + _SLACK_S:
                    raise ValueError(f"a clip of {quote(track.name)} runs past the end of the timeline")
                if isinstance(clip, SpawnClip) and clip.reference and clip.reference not in bound:
                    hint = suggest(clip.reference, bound)
                    raise ValueError(f"no track called {quote(clip.reference)} is bound to anything.{hint}")
        return self


@dataclass(frozen=True)
class Binding:
    """What one cast gives its timeline."""

    timeline: TimelineSpec
    skill_name: str
    caster: int
    targets: Sequence[int]
    figures: Sequence[Body]

    def units_of(self, track: BoundTrack) -> list[int]:
        return {"caster": [self.caster], "targets": list(self.targets), "camera": []}[track.bind]


Builder = Callable[[Any, Binding], Body]
B = TypeVar("B", bound=Builder)
_BUILDERS: dict[type[Track | Clip], Builder] = {}


def builds(*kinds: type[Track | Clip]) -> Callable[[B], B]:
    """Register the function that returns what a cast adds to tracks or clips of these types."""

    def register(builder: B) -> B:
        _BUILDERS.update(dict.fromkeys(kinds, builder))
        return builder

    return register


def build_timeline(binding: Binding) -> Body:
    timeline = binding.timeline
    return {
        "duration_s": timeline.duration_s,
        "tracks": [_build(track, binding) for track in timeline.tracks],
    }


def _build(spec: Track | Clip, binding: Binding) -> Body:
    return spec.model_dump(mode="json", exclude={"clips"}) | _BUILDERS[type(spec)](spec, binding)


@builds(AnimationValueTrack, TransformTrack)
def _bound_track(track: AnimationValueTrack | TransformTrack, binding: Binding) -> Body:
    return {"units": binding.units_of(track), "clips": [_build(clip, binding) for clip in track.clips]}


@builds(EffectTrack)
def _effect_track(track: EffectTrack, binding: Binding) -> Body:
    return {"clips": [_build(clip, binding) for clip in track.clips]}


@builds(UiTrack)
def _ui_track(track: UiTrack, binding: Binding) -> Body:
    """Deals the figures out to the damage clips in order, so that each is shown exactly once."""
    figures = binding.figures
    clips_left = sum(isinstance(clip, DamageClip) for clip in track.clips)
    clips = []
    for clip in track.clips:
        share = 0
        if isinstance(clip, DamageClip):
            share = -(-len(figures) // clips_left)
            clips_left -= 1
        clips.append(_build(clip, replace(binding, figures=figures[:share])))
        figures = figures[share:]
    return {"clips": clips}


@builds(ParametersClip, PointClip)
def _fixed_clip(clip: Clip, binding: Binding) -> Body:
    return {}


@builds(SpawnClip)
def _spawn_clip(clip: SpawnClip, binding: Binding) -> Body:
    for track in binding.timeline.tracks:
        if track.name == clip.reference and isinstance(track, BoundTrack):
            return {"units": binding.units_of(track)}
    return {"units": []}


@builds(DamageClip)
def _damage_clip(clip: DamageClip, binding: Binding) -> Body:
    return {"figures": list(binding.figures)}


@builds(BannerClip)
def _banner_clip(clip: BannerClip, binding: Binding) -> Body:
    return {"text": binding.skill_name}
