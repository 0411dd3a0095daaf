import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.errors import UserError
from appliance.mqtt.address import BrokerAddress


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("mqtt://localhost:1884", "mqtt://localhost:1884"),
        (" MQTT://LocalHost/ ", "mqtt://localhost:1883"),
        ("127.0.0.1:1884", "mqtt://127.0.0.1:1884"),
        ("tcp://[::1]:1884", "mqtt://[::1]:1884"),
        ("mqtt://box:secret@localhost", "mqtt://localhost:1883"),
    ],
)
def test_addresses_as_people_type_them(text, printed):
    assert str(BrokerAddress.parse(text)) == printed


def test_a_login_is_read_but_never_shown():
    address = BrokerAddress.parse("mqtt://box:se%40cret@localhost")
    assert (address.username, address.password) == ("box", "se@cret")
    assert "cret" not in repr(address)


@pytest.mark.parametrize(
    "text", ["", "mqtt://", "mqtts://a:secret@b", "mqtt://a:secret@b:70000", "mqtt://a:0", "mqtt://a/b", "a..b", "[::1"]
)
def test_bad_addresses_get_a_sentence_without_the_password(text):
    with pytest.raises(UserError, match="mqtt://HOST:1883") as caught:
        BrokerAddress.parse(text)
    assert "secret" not in str(caught.value)


@given(st.text("ab1:/@[].%é -", max_size=12))
def test_whatever_is_accepted_reads_back_the_same(text):
    try:
        address = BrokerAddress.parse(text)
    except UserError:
        return
    assert str(BrokerAddress.parse(str(address))) == str(address)
