ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
RUN apt-get update \
 && apt-get install -y --no-install-recommends gcc libc6-dev make cmake pkg-config ca-certificates \
        libcjson-dev libcurl4-openssl-dev libmicrohttpd-dev libpq-dev libsqlite3-dev libssl-dev \
        libsnappy-dev libunistring-dev libzstd-dev zlib1g-dev
WORKDIR /src
COPY . .
RUN cmake -S . -B build -DCMAKE_BUILD_TYPE=Release \
 && cmake --build build --parallel "$(nproc)"

# /image becomes the service's whole file system. Each Debian package that gives it a file also
# gives its copyright file, and its record in status.d, where vulnerability scanners look.
RUN set -eu; \
    install -D -s build/lakesync /image/usr/local/bin/lakesync; \
    mkdir -p /image/var/lib/dpkg/status.d /empty; \
    packages=ca-certificates; \
    for library in $(ldd build/lakesync | grep -o '/[^ ]*'); do \
        cp -L --parents "$library" /image; \
        owner=$(dpkg-query --search "*/$(basename "$(realpath "$library")")"); \
        packages="$packages ${owner%%:*}"; \
    done; \
    for package in $packages; do \
        install -D -m 644 -t "/image/usr/share/doc/$package" "/usr/share/doc/$package/copyright"; \
        dpkg-query --status "$package" >"/image/var/lib/dpkg/status.d/$package"; \
    done; \
    cp -RL --parents /etc/ssl/certs/ca-certificates.crt /usr/share/common-licenses \
        /etc/os-release /etc/debian_version /image; \
    echo 'hosts: files dns' >/image/etc/nsswitch.conf; \
    echo 'lakesync:x:10001:10001::/data:/sbin/nologin' >/image/etc/passwd; \
    echo 'lakesync:x:10001:' >/image/etc/group

# A stand-in for Fabric, for the demo: docker build --target simulator
FROM ${BASE} AS simulator
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3 \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 10001 -g 10001 /data
COPY --chown=10001:10001 tests/simulator /opt/simulator
ENV PYTHONPATH=/opt
USER 10001:10001
ENTRYPOINT ["python3", "-m", "simulator"]

FROM scratch AS service
LABEL org.opencontainers.image.title="lakesync" \
      org.opencontainers.image.version="0.1.0" \
      org.opencontainers.image.description="Syncs, checks and watches Microsoft Fabric's SQL \
analytics endpoints"
COPY --from=build /image /
COPY --from=build --chown=10001:10001 /empty /data

# Beyond loopback the service starts only with a key: set LAKESYNC_API_KEY.
ENV PATH=/usr/local/bin \
    LAKESYNC_LISTEN=0.0.0.0:8080 \
    LAKESYNC_DATABASE=/data/lakesync.db
USER 10001:10001
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["lakesync", "healthcheck"]
ENTRYPOINT ["lakesync"]
CMD ["serve"]
