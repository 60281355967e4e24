//! Puts the time that an engine took to start a container before the run of what was in it.

use super::{Nanos, Run};

impl Run {
    /// Only for a report. A stored run begins inside its container, so that no gate can come to judge the engine.
    pub fn put_engine_first(&mut self) {
        if let Some(time) = self.engine_time.take() {
            self.delay(time);
            self.instants.engine_end = Some(time);
        }
    }

    fn delay(&mut self, by: Nanos) {
        let Self { instants, .. } = self;
        let mut all = Vec::from_iter([&mut self.total]);
        all.extend(
            [&mut instants.program_start, &mut instants.application_start, &mut instants.own_ready]
                .into_iter()
                .flatten(),
        );
        all.extend(self.steps.steps.iter_mut().flat_map(|it| [&mut it.start, &mut it.end]));
        all.extend(self.marks.iter_mut().map(|it| &mut it.at));
        all.extend(self.gauges.iter_mut().map(|it| &mut it.at));
        all.extend(self.contexts.iter_mut().map(|it| &mut it.start));
        all.extend(self.calls.iter_mut().flatten().map(|it| &mut it.at));
        all.extend(self.critical_path.iter_mut().flat_map(|it| [&mut it.start, &mut it.end]));
        if let Some(sampling) = &mut self.sampling {
            all.extend([&mut sampling.from].into_iter().chain(&mut sampling.until));
            all.extend(sampling.samples.iter_mut().map(|it| &mut it.at));
            all.extend(sampling.beside.iter_mut().map(|it| &mut it.at));
        }
        for process in &mut self.processes {
            all.extend(process.start.iter_mut().chain(&mut process.end));
            all.extend(
                process
                    .life
                    .iter_mut()
                    .flat_map(|it| [&mut it.start].into_iter().chain(&mut it.end)),
            );
            process.seen.iter_mut().for_each(|it| it.delay(by));
        }
        all.into_iter().for_each(|at| *at += by);
        self.started_at = self.started_at.map(|at| at - by);
    }
}
