"""Suites that others wrote: which of their units to run, how, and how to read each test's outcome."""
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

Outcomes = dict[str, str]


class StressNg:
    """The process, signal and thread stressors, one worker for a second each.

    Left out, because they reach past their own processes and files:
      signal every process:         kill
      set clocks or kernel state:   clock, set, netlink-proc, netlink-task, unshare, close
      make arbitrary system calls:  enosys, opcode, syscall, sysbadaddr, sysinval
      exhaust the machine:          cyclic, env, forkheavy, loadavg, mmapfork, resources, softlockup, stack, vforkmany
    """
    seconds = 30
    units = """
        affinity clone daemon dynlib exec exit-group fork kcmp munmap nice personality pidfd prctl ptrace resched
        rlimit schedpolicy seccomp session spawn usersyscall vdso vfork vm-segv wait zombie

        alarm bad-altstack fault hrtimers itimer sigabrt sigchld sigfd sigfpe sigio signal signest sigpending sigpipe
        sigq sigrt sigsegv sigsuspend sigtrap stackmmap timer timerfd

        context eventfd fifo futex longjmp membarrier mprotect mutex nanosleep poll pthread sem sleep switch yield
    """.split()
    # Each of these would keep a thousand or more tasks alive.
    crowded = {"clone", "exec", "pthread", "sleep", "zombie"}

    def command(self, unit: str) -> list[str]:
        most = [f"--{unit}-max", "16"] if unit in self.crowded else []
        return ["stress-ng", f"--{unit}", "1", *most, "--timeout", "1", "--verify", "--verbose", "--no-oom-adjust",
                "--metrics", "--yaml", "metrics.yaml"]

    def outcomes(self, folder: Path) -> Outcomes:
        output, metrics = (folder / "output").read_text(errors="replace"), folder / "metrics.yaml"
        worked = metrics.exists() and re.search(r"bogo-ops: [1-9]", metrics.read_text())
        # A worker that dies of a signal is often only mentioned, and started again.
        deaths = re.findall(r"(?:terminated on|child died:) signal:? (\d+)", output)
        return {"work": "done" if worked else "none",
                "checks": "failed" if re.search(r"^stress-ng: (fail|error):", output, re.MULTILINE) else "passed",
                "workers killed by signals": " ".join(sorted(set(deaths))) or "none"}

    def tested_something(self, outcomes: Outcomes) -> bool:
        return outcomes["work"] == "done"

    def summary(self, outcomes: Outcomes) -> str:
        return f"work {outcomes['work']}, checks {outcomes['checks']}"


class CPython:
    """The modules that bear on a profiler. No optional resource is turned on, so the network is loopback alone."""
    seconds = 900
    units = """
        multiprocessing_fork multiprocessing_forkserver multiprocessing_spawn concurrent_futures subprocess signal
        faulthandler threading os posix eintr file_eintr io ctypes epoll fcntl fork1 mmap openpty poll popen pty queue
        resource select selectors thread threadedtempfile threading_local threadsignals time wait3 wait4
    """.split()
    left_out = ["test_clock_settime"]

    def command(self, unit: str) -> list[str]:
        return ["/usr/bin/python3.11", "-m", "test", "--verbose", "--junit-xml", "results.xml",
                *(f"--ignore={test}" for test in self.left_out), f"test_{unit}"]

    def outcomes(self, folder: Path) -> Outcomes:
        if not (folder / "results.xml").exists():
            return {}
        found = {}
        for case in ElementTree.parse(folder / "results.xml").iter("testcase"):
            verdicts = {child.tag for child in case} & {"error", "failure", "skipped"}
            found[case.get("name", "a fixture")] = " and ".join(sorted(verdicts)) or "passed"
        return found

    def tested_something(self, outcomes: Outcomes) -> bool:
        return "passed" in outcomes.values()

    def summary(self, outcomes: Outcomes) -> str:
        counts = Counter(outcome for test, outcome in outcomes.items() if test != "ending")
        return ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())


Suite = StressNg | CPython
SUITES: dict[str, Suite] = {"stress-ng": StressNg(), "cpython": CPython()}
