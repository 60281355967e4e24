"""What a person would write without coldstart: load an actuator dump and sum its self times."""

import json
import sys


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        events = json.load(file)["timeline"]["events"]
    self_times: dict[int, float] = {}
    for event in events:
        step = event["startupStep"]
        seconds = float(event["duration"][2:-1])
        self_times[step["id"]] = self_times.get(step["id"], 0.0) + seconds
        parent = step.get("parentId")
        if parent is not None:
            self_times[parent] = self_times.get(parent, 0.0) - seconds
    print(f"{sum(self_times.values()):.3f}")


if __name__ == "__main__":
    main()
