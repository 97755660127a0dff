"""The far end of an ESP or PSP link, made of scapy and none of SoftDPU's code.

Each line of the file that is named is a request, and gets a line of hexadecimal:

    seal|open MODE KEY ICV_BYTES EXTENDED NUMBER IP_PACKET
    open-psp KEY PSP_PACKET

MODE is tunnel4, tunnel6, transport or udp. KEY ends with the salt, but for PSP.
"""

import copy
import sys

from cryptography.hazmat.primitives.ciphers import algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.ipsec import CRYPT_ALGOS, ESP, CryptAlgo, SecurityAssociation


def esp(verb: str, mode: str, key: str, icv: str, extended: str, number: str, text: str) -> bytes:
    data = bytes.fromhex(text)
    packet = IPv6(data) if data[0] >> 4 == 6 else IP(data)
    tunnels = {"tunnel4": IP(src="1.1.1.1", dst="2.2.2.2"), "tunnel6": IPv6(src="1::1", dst="2::2")}
    high, low = divmod(int(number), 1 << 32)
    # Scapy's own "AES-GCM" takes only whole ICVs.
    CRYPT_ALGOS["short"] = CryptAlgo(
        "short",
        cipher=algorithms.AES,
        mode=modes.GCM,
        salt_size=4,
        block_size=1,
        iv_size=8,
        icv_size=int(icv),
        format_mode_iv=lambda sa, iv, **_: sa.crypt_salt + iv,
    )
    association = SecurityAssociation(
        ESP,
        spi=5,
        seq_num=low,
        crypt_algo="AES-GCM" if icv == "16" else "short",
        crypt_key=bytes.fromhex(key),
        tunnel_header=tunnels.get(mode),
        esn_en=extended == "1",
        esn=high,
    )
    if verb == "open":
        if mode == "udp":
            packet = without_udp(packet)
        if packet[ESP].seq != low:
            raise ValueError(f"the packet has the number {packet[ESP].seq}")
        return bytes(association.decrypt(packet))
    sealed = packet.__class__(bytes(association.encrypt(packet)))
    if mode != "udp":
        return bytes(sealed)
    return bytes(header_of(sealed, 17) / UDP(sport=4500, dport=4500, chksum=0) / bytes(sealed[ESP]))


def header_of(packet: IP, protocol: int) -> IP:
    header = copy.deepcopy(packet)
    header.remove_payload()
    header.proto, header.len, header.chksum = protocol, None, None
    return header


def without_udp(packet: IP) -> IP:
    if packet[UDP].len != len(packet[UDP]):
        raise ValueError("UDP's length is wrong")
    return IP(bytes(header_of(packet, 50) / bytes(packet[UDP].payload)))


def open_psp(key: str, text: str) -> bytes:
    """What follows the base header, in the clear."""
    packet = bytes.fromhex(text)
    clear = 16 + 4 * (packet[2] & 63)
    secret = AESGCM(bytes.fromhex(key)).decrypt(packet[4:16], packet[clear:], packet[:clear])
    return packet[16:clear] + bytes(secret)


def main() -> None:
    with open(sys.argv[1], encoding="ascii") as requests:
        for line in requests:
            words = line.split()
            print((open_psp(*words[1:]) if words[0] == "open-psp" else esp(*words)).hex())


main()
