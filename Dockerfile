# An image in which DOCA programs build and run, with SoftDPU at /opt/mellanox/doca.
FROM debian:12 AS package
COPY . /softdpu
RUN /softdpu/scripts/package

FROM debian:12
COPY --from=package /softdpu/build/release/*.deb /tmp/
RUN apt-get update && apt-get install -y /tmp/*.deb && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && softdpu link
ENTRYPOINT ["softdpu", "run", "--"]
CMD ["bash"]
