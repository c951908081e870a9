"""The local web page of `vtshape serve`."""
