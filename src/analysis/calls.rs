//! The call graph. Every walk is a loop over a work list, so depth costs no stack.

pub struct Graph {
    callees: Vec<Vec<usize>>,
    callers: Vec<Vec<usize>>,
}

/// For each function, the label of a seed that it is connected to by `edges`.
fn flood<L: Copy>(
    edges: &[Vec<usize>],
    seeds: impl IntoIterator<Item = (usize, L)>,
) -> Vec<Option<L>> {
    let mut labels = vec![None; edges.len()];
    for seed in seeds {
        spread(&mut labels, seed, |function| edges[function].iter().copied());
    }
    labels
}

fn spread<L: Copy, I: Iterator<Item = usize>>(
    labels: &mut [Option<L>],
    (start, label): (usize, L),
    next: impl Fn(usize) -> I,
) {
    let mut work = vec![start];
    while let Some(function) = work.pop() {
        if labels[function].is_none() {
            labels[function] = Some(label);
            work.extend(next(function));
        }
    }
}

impl Graph {
    pub fn new(functions: usize, calls: &[(usize, usize)]) -> Self {
        let (mut callees, mut callers) = (vec![vec![]; functions], vec![vec![]; functions]);
        for &(caller, callee) in calls {
            callees[caller].push(callee);
            callers[callee].push(caller);
        }
        Self { callees, callers }
    }

    pub fn callees(&self, function: usize) -> &[usize] {
        &self.callees[function]
    }

    pub fn reached_from<L: Copy>(
        &self,
        roots: impl IntoIterator<Item = (usize, L)>,
    ) -> Vec<Option<L>> {
        flood(&self.callees, roots)
    }

    /// Which functions reach one of `targets`.
    pub fn reaching(&self, targets: impl Iterator<Item = usize>) -> Vec<bool> {
        flood(&self.callers, targets.map(|target| (target, ())))
            .iter()
            .map(Option::is_some)
            .collect()
    }

    /// The functions that `root` reaches, at a cost that depends on them alone.
    pub fn tree(&self, root: usize) -> Vec<usize> {
        let (mut seen, mut tree, mut done) =
            (std::collections::HashSet::from([root]), vec![root], 0);
        while let Some(&function) = tree.get(done) {
            tree.extend(self.callees[function].iter().filter(|callee| seen.insert(**callee)));
            done += 1;
        }
        tree
    }

    /// Labels the functions that reach `targets`, so that two which call each other, or a third
    /// one of them, have one label. A label is the number of one of its functions.
    pub fn clusters(&self, targets: impl Iterator<Item = usize> + Clone) -> Vec<Option<usize>> {
        let reaches = self.reaching(targets.clone());
        let mut labels = vec![None; reaches.len()];
        for target in targets {
            spread(&mut labels, (target, target), |function| {
                let neighbours = self.callees[function].iter().chain(&self.callers[function]);
                neighbours.copied().filter(|neighbour| reaches[*neighbour])
            });
        }
        labels
    }

    /// The functions that are `relevant`, each after all that it calls. Those on a cycle, and
    /// their callers, are left out.
    pub fn bottom_up(&self, relevant: &[bool]) -> Vec<usize> {
        let count =
            |callees: &Vec<usize>| callees.iter().filter(|callee| relevant[**callee]).count();
        let mut waiting: Vec<usize> = self.callees.iter().map(count).collect();
        let mut order: Vec<usize> =
            (0..waiting.len()).filter(|f| relevant[*f] && waiting[*f] == 0).collect();
        let mut done = 0;
        while let Some(&function) = order.get(done) {
            done += 1;
            for &caller in &self.callers[function] {
                waiting[caller] -= 1;
                order.extend((waiting[caller] == 0 && relevant[caller]).then_some(caller));
            }
        }
        order
    }

    /// A function on a cycle among those that are `relevant`.
    pub fn recursive_function(&self, relevant: &[bool]) -> Option<usize> {
        // Each one that the order leaves out calls another that it leaves out.
        let mut left_out = relevant.to_vec();
        self.bottom_up(relevant).into_iter().for_each(|function| left_out[function] = false);
        let stays = |function: &usize| left_out[*function];
        let mut function = (0..relevant.len()).find(stays)?;
        let mut visited = vec![false; relevant.len()];
        while !std::mem::replace(&mut visited[function], true) {
            function = self.callees[function].iter().copied().find(stays)?;
        }
        Some(function)
    }
}
