"""A small client for Debian's archive, which needs no root and no apt, dpkg or gpgv."""
