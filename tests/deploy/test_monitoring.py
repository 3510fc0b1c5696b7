"""/metrics and the alert rules, as promtool sees them."""

import json
import re
import subprocess

import pytest

from harness.metrics import samples_of
from harness.process import ROOT

RULES = ROOT / "deploy/prometheus/alerts.yml"

# A sample a minute for two hours, in promtool's notation.
QUIET = {
    'build_info{version="1"}': "1x120",
    "store_up": "1x120",
    'jobs_ended_total{status="succeeded"}': "0+9x120",
    'jobs_ended_total{status="failed"}': "0+9x120",
    'job_failures_total{code="tables_failed"}': "0+8x120",
    'job_failures_total{code="timeout"}': "0+1x120",
    'endpoints{health="failing"}': "0x115 1x5",
    'job_failures_total{code="credential_rejected"}': "4x120",
    'endpoints{health="late"}': "0x119 1",
    "lag_seconds": "900x120",
    "watches_cannot_look": "0x110 1x10",
    "tables_failing": "0x80 2x40",
    "queue_oldest_wait_seconds": "500x120",
    "work_overdue_seconds": "30x120",
    "throttled_total": "0+0.2x120",
    'callback_attempts_total{status="abandoned"}': "1x120",
    "alerts_undelivered": "0x115 1x5",
    'alert_attempts_total{status="abandoned"}': "1x120",
}
TROUBLE = {
    "LakesyncDown": {'build_info{version="1"}': "1x100 stale"},
    "LakesyncDatabaseDown": {"store_up": "1x110 0x10"},
    "LakesyncCannotSignIn": {'job_failures_total{code="credential_rejected"}': "0x115 1x5"},
    "LakesyncJobsFailing": {'job_failures_total{code="timeout"}': "0+5x120"},
    "LakesyncEndpointsFailing": {'endpoints{health="failing"}': "0x100 1x20"},
    "LakesyncEndpointsLate": {'endpoints{health="late"}': "0x110 1x10"},
    "LakesyncLagOverAnHour": {"lag_seconds": "0+60x120"},
    "LakesyncWatchCannotLook": {"watches_cannot_look": "0x100 1x20"},
    "LakesyncTablesFailing": {"tables_failing": "0x50 1x70"},
    "LakesyncQueueStuck": {"queue_oldest_wait_seconds": "0x105 0+60x15"},
    "LakesyncWorkersBehind": {"work_overdue_seconds": "0x110 0+60x10"},
    "LakesyncThrottled": {"throttled_total": "0+1x120"},
    "LakesyncCallbackAbandoned": {'callback_attempts_total{status="abandoned"}': "0x115 1x5"},
    "LakesyncAlertUndelivered": {"alerts_undelivered": "0x100 1x20"},
    "LakesyncAlertAbandoned": {'alert_attempts_total{status="abandoned"}': "0x60 1x60"},
}


def promtool(*arguments, text=None):
    result = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_metrics_keep_to_the_conventions(start_service, lakehouse):
    service = start_service(LAKESYNC_METRICS_BY_ENDPOINT="true")
    service.sync(lakehouse, verify="onelake")
    service.sync(lakehouse, lakehouse_id="nowhere")
    promtool("check", "metrics", text=service.get("/metrics").content)


def test_each_rule_is_tested_on_series_that_the_service_has(service):
    rules = RULES.read_text()
    assert set(re.findall(r"alert: (\w+)", rules)) == TROUBLE.keys()
    assert QUIET.keys() - samples_of(service).keys() == {'build_info{version="1"}'}


@pytest.mark.parametrize("alert", [None, *TROUBLE])
def test_each_alert_fires_on_its_own_trouble_alone(tmp_path, alert):
    series = {**QUIET, **TROUBLE.get(alert, {})}
    case = {
        "interval": "1m",
        "input_series": [{"series": f"lakesync_{n}", "values": v} for n, v in series.items()],
        "promql_expr_test": [
            {
                "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                "eval_time": "120m",
                "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}]
                if alert
                else [],
            }
        ],
    }
    file = tmp_path / "test.yml"
    file.write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case]}))
    promtool("test", "rules", file)
