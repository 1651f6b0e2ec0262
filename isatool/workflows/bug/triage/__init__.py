"""What a maintainer would try first. It only compiles and emulates, since a run may be someone else's."""
