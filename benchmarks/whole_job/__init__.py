"""The whole job, files to report, in pdq and in the stack that it replaces."""
