"""Everything needed to run a version: file readers, pipelines, engines and the compiler."""
