from tests.workers.chaos import run_through_faults
from tests.workers.cluster import Cluster, probe_job

LEASE = 2


def test_every_job_has_one_right_result_whatever_dies(tmp_path, small, large):
    with Cluster(tmp_path, f"--lease={LEASE}", "--split-above=0.02") as cluster:
        sources = [cluster.client.upload(path) for path in (small, small, large)]
        specs = [probe_job(sources[n % 3], seconds=0.05) for n in range(60)]
        events, _ = run_through_faults(cluster, specs, LEASE)
        local = [
            cluster.onefold("dedupe", "--method=probe", p, queued=False) for p in (small, large)
        ]
        assert {n: [event["state"] for event in events[n]] for n in events} == {
            n: ["done"] for n in range(60)
        }
        for n, [event] in events.items():
            assert cluster.result(event["job"]) == local[n % 3 == 2].stdout
        assert cluster.client.queue_status().totals["retries"] >= 1
