"""A simulated video site whose visitors click ads by known rules.

The default size and click rate, and the direction of each effect, are those that Chang (2013)
reports. `python -m core.video.simulate FOLDER` writes the bundled example.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

_START = np.datetime64("2025-04-01T00:00:00", "us")
_DAY = 86_400
_AD_SECONDS = 15
_SHARE_WITH_AD = 0.75
_PLAY, _STOP, _PAUSE, _RESUME, _LOAD = 1, 2, 3, 4, 5
_SEARCH = "https://search.yahoo.com/"


@dataclass(frozen=True)
class Rules:
    """The true model, in log-odds per unit. A covariate that isn't named has no effect."""

    intercept: float = -4.65  # for a click rate near 1.06%
    effects: Mapping[str, float] = field(
        default_factory=lambda: {
            "AlreadyClick": 0.6,
            "WatchTheVideoInFull": -1.0,
            "Replay": -0.8,
            "FromSearchEngine": -0.6,
            "VideoLength": -0.05,
        }
    )
    intercept_spread: float = 1.2
    spreads: Mapping[str, float] = field(
        default_factory=lambda: {"NumberOfExposures": 0.05, "WatchTheVideoInFull": 0.4}
    )


@dataclass(frozen=True)
class Site:
    """The three tables that a user would upload, and the truth behind them.

    `exposures` holds each ad's covariates as the simulation knew them when it drew the click.
    """

    events: pd.DataFrame
    videos: pd.DataFrame
    visitors: pd.DataFrame
    exposures: pd.DataFrame
    intercepts: pd.Series


def simulate_site(
    exposures: int = 19_937, visitors: int = 2_000, rules: Rules | None = None, seed: int = 0
) -> Site:
    """A month of a site that plays an ad before most videos."""
    rules = rules or Rules()
    rng = np.random.default_rng(seed)
    simulation = _Simulation(rng, rules)
    activity = rng.lognormal(sigma=0.9, size=visitors)
    ads = 1 + rng.multinomial(exposures - visitors, activity / activity.sum())
    ids = [f"u{number:05d}" for number in range(visitors)]
    intercepts = rng.normal(rules.intercept, rules.intercept_spread, visitors)
    for visitor, intercept, total in zip(ids, intercepts, ads, strict=True):
        simulation.add_visitor(visitor, intercept, total)

    columns = ["visitor_id", "time", "video_id", "action", "is_ad", "position", "url", "referrer"]
    events = pd.DataFrame(simulation.events, columns=columns)
    truth = pd.DataFrame(simulation.exposures)
    for frame in (events, truth):
        frame["time"] = _START + pd.to_timedelta(frame["time"], unit="s")
    registered = _START - rng.integers(1, 250, visitors) * np.timedelta64(1, "D")
    gender = rng.choice(["female", "male", None], visitors, p=[0.42, 0.48, 0.1])
    lengths = simulation.lengths
    return Site(
        events=events.sort_values("time", kind="stable", ignore_index=True),
        videos=pd.DataFrame(
            {"video_id": [f"v{n}" for n in range(len(lengths))], "length": lengths}
        ),
        visitors=pd.DataFrame({"visitor_id": ids, "gender": gender, "registered": registered}),
        exposures=truth,
        intercepts=pd.Series(intercepts, index=ids),
    )


class _Simulation:
    def __init__(self, rng: np.random.Generator, rules: Rules, videos: int = 1_500) -> None:
        self.rng, self.rules = rng, rules
        # Under half an hour each, so that no video outlasts the idle time that ends a session.
        self.lengths = rng.lognormal(np.log(420), 0.9, videos).clip(30, 1_700).astype(int)
        appeal = rng.lognormal(sigma=1.1, size=videos)
        self.running_appeal = np.cumsum(appeal) / appeal.sum()
        self.events: list[tuple[object, ...]] = []
        self.exposures: list[dict[str, object]] = []

    def add_visitor(self, visitor: str, intercept: float, ads: int) -> None:
        effects = dict(self.rules.effects)
        for name, spread in self.rules.spreads.items():
            effects[name] = self.rng.normal(effects.get(name, 0.0), spread)
        arrivals = np.sort(self.rng.integers(30 * _DAY, size=1 + ads // 3))
        self.clock = 0
        for number, arrival in enumerate(arrivals):
            # The last session runs until the visitor's ads are used up.
            later = len(arrivals) - 1 - number
            size = min(int(self.rng.geometric(0.35)), ads - later) if later else ads
            self.clock = max(self.clock + 3_600, int(arrival))
            self._add_session(visitor, intercept, effects, size)
            ads -= size

    def _add_session(
        self, visitor: str, intercept: float, effects: Mapping[str, float], ads: int
    ) -> None:
        rng, began = self.rng, self.clock
        referrer = _SEARCH if rng.random() < 0.08 else None
        known = dict.fromkeys(
            ["AlreadyClick", "AverageViewTime", "VideoInteraction", "Replay"], 0.0
        ) | {"WatchTheVideoInFull": 0.0, "FromSearchEngine": float(referrer is not None)}
        played: list[int] = []
        shown = 0
        while shown < ads:
            again = bool(played) and rng.random() < 0.04
            video = played[-1] if again else int(self.running_appeal.searchsorted(rng.random()))
            self.source = (visitor, f"/watch/v{video}", None if played else referrer)
            self._log(f"v{video}", _LOAD, wait=1)
            if rng.random() < _SHARE_WITH_AD:
                known |= {
                    "NumberOfExposures": shown,
                    "NumberOfVideos": len(played),
                    "NumberOfPages": len({*played, video}),
                    "TimeElapsed": self.clock - began,
                    "VideoLength": self.lengths[video] / 60,
                }
                shown += 1
                odds = intercept + sum(effect * known[name] for name, effect in effects.items())
                clicked = rng.random() < expit(odds)
                left = shown == ads and not clicked and rng.random() < 0.2
                outcome = {"clicked": clicked, "left": left}
                self.exposures.append({"visitor_id": visitor, "time": self.clock} | outcome | known)
                self._play_ad(clicked, left)
                if left:
                    return
                known["AlreadyClick"] = max(known["AlreadyClick"], float(clicked))
            seconds, paused = self._play_video(video)
            watched = known["AverageViewTime"] * len(played) + seconds
            known |= {
                "AverageViewTime": watched / (len(played) + 1),
                "VideoInteraction": float(paused or video in played),
                "Replay": float(video in played),
                "WatchTheVideoInFull": float(seconds == self.lengths[video]),
            }
            played.append(video)

    def _play_ad(self, clicked: bool, left: bool) -> None:
        ad, moment = f"ad{self.rng.integers(40)}", int(self.rng.integers(2, _AD_SECONDS))
        self._log(ad, _PLAY, wait=moment)
        if clicked:
            self._log(ad, _PAUSE, moment, wait=int(self.rng.integers(10, 120)))
            self._log(ad, _RESUME, moment)
        if not left:
            self.clock += _AD_SECONDS - moment
        self._log(ad, _STOP, moment if left else _AD_SECONDS)

    def _play_video(self, video: int) -> tuple[int, bool]:
        """The seconds watched, and whether the visitor paused."""
        rng, name = self.rng, f"v{video}"
        share = 1.0 if rng.random() < 0.45 else rng.uniform(0.1, 0.8)
        seconds, paused = int(share * self.lengths[video]), rng.random() < 0.4
        self._log(name, _PLAY, wait=seconds // 2)
        if paused:
            self._log(name, _PAUSE, seconds // 2, wait=int(rng.integers(5, 200)))
            self._log(name, _RESUME, seconds // 2)
        self.clock += seconds - seconds // 2
        self._log(name, _STOP, seconds, wait=int(rng.integers(2, 90)))
        return seconds, paused

    def _log(self, clip: str, action: int, position: int = 0, wait: int = 0) -> None:
        visitor, url, referrer = self.source
        is_ad = int(clip.startswith("ad"))
        self.events.append((visitor, self.clock, clip, action, is_ad, position, url, referrer))
        self.clock += wait


def write_example(folder: Path) -> None:
    site = simulate_site()
    folder.mkdir(parents=True, exist_ok=True)
    site.events.to_csv(
        folder / "events.csv.gz", index=False, compression={"method": "gzip", "mtime": 0}
    )
    site.videos.to_csv(folder / "videos.csv", index=False)
    site.visitors.to_csv(folder / "visitors.csv", index=False)


if __name__ == "__main__":
    write_example(Path(sys.argv[1]))
