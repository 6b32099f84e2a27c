# An image with Swapgate and the compilers that it uses. docs/gating.md shows how to run it.
#   docker build -f Containerfile -t swapgate .
ARG BASE=debian:13

FROM $BASE AS build
COPY . /source
RUN /source/dev package

FROM $BASE
COPY --from=build /source/build/release/swapgate_*.deb /tmp/package/
RUN apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/package/*.deb ca-certificates gdb git && \
    rm -rf /tmp/package /var/lib/apt/lists/*

# Any user may write the cache, so that `--user` can name the owner of a mounted checkout.
RUN useradd --create-home --uid 1000 swapgate && \
    install -d -o swapgate -g swapgate /src && \
    install -d -m 1777 /var/cache/users
ENV XDG_CACHE_HOME=/var/cache/users
USER 1000
WORKDIR /src

# There is no ENTRYPOINT, since CI systems start a shell.
CMD ["swapgate", "doctor"]
