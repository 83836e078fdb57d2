"""`pyrtree compare`."""

from argparse import Namespace

from pyrtree.cli.arguments import STATUS_CODES
from pyrtree.cli.setting_up import new_data, training_data, unfitted_model
from pyrtree.r.compare import compare_with_r
from pyrtree.r.errors import RUnavailableError
from pyrtree.r.recording import Recording
from pyrtree.r.report import Report


def run(options: Namespace) -> int:
    if options.rerecord and not options.recording:
        raise ValueError("--rerecord needs --recording.")
    if options.rerecord and options.recording.exists() and not Recording.is_in(options.recording):
        raise ValueError(f"{options.recording} is no recording, so it is not replaced.")
    data = training_data(options)
    test = new_data(options.test, data, options) if options.test else None
    model = unfitted_model(options, data)
    try:
        report = compare_with_r(
            model, data, X_test=test, recording=options.recording, rerecord=options.rerecord
        )
    except RUnavailableError as error:
        report = Report(type(model.model).__name__, "skipped", str(error))
    print(report.to_json() if options.json else report)
    return STATUS_CODES[report.status]
