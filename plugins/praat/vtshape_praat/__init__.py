"""The scripts of the Praat menu plugin, which `vtshape install-praat` installs."""
