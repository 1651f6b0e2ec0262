from isatool.engine.run.execute import execution_of, measure


def execute(case, **options):
    return execution_of(measure(case, **options))
