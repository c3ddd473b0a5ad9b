import signal

from tests.workers.chaos import run_through_faults
from tests.workers.cluster import Cluster, probe_job

LEASE = 2


def test_every_job_has_one_right_result_whatever_dies(tmp_path, small, large):
    with Cluster(tmp_path, f"--lease={LEASE}", "--split-above=0.02") as cluster:
        sources = [cluster.client.upload(path) for path in (small, small, large)]
        specs = [probe_job(sources[n % 3], seconds=0.05) for n in range(48)]
        events, _ = run_through_faults(cluster, specs, LEASE, outage=LEASE)
        local = [
            cluster.onefold("dedupe", "--method=probe", p, queued=False) for p in (small, large)
        ]
        assert {n: [event["state"] for event in events[n]] for n in events} == {
            n: ["done"] for n in range(48)
        }
        for n, [event] in events.items():
            assert cluster.result(event["job"]) == local[n % 3 == 2].stdout
        assert cluster.client.queue_status().totals["retries"] >= 1


def test_stopping_a_worker_costs_its_job_no_attempt(tmp_path, small):
    with Cluster(tmp_path, f"--lease={LEASE}") as cluster:
        client, source = cluster.client, cluster.client.upload(small)
        patient, hasty = cluster.start(2)
        jobs = [client.submit(probe_job(source, passes=1, seconds=LEASE * 2)) for _ in "ab"]
        finished, dropped = (cluster.lease_on(worker=worker).job for worker in (patient, hasty))
        patient.process.send_signal(signal.SIGTERM)
        hasty.process.send_signal(signal.SIGQUIT)
        for worker in (patient, hasty):
            worker.process.wait(60)
        assert (client.status(finished).state, client.status(dropped).over) == ("done", False)
        assert [client.status(job).retries for job in jobs] == [0, 0]
        assert (client.ledger.leases(), client.fleet.workers()) == ({}, [])
