import random

import pytest

from straynode.encode.language import MULTILINGUAL, choose_encoder, foreign_share
from straynode.encode.spec import EncoderSpec

ENGLISH = [
    "my card was charged twice",
    "pin reset",
    "LINQ to SQL: GroupBy vs ToLookup?",
    "svn: E155004 on /var/www/html",
    "Café Müller invoice for José García is missing",
    "NullPointerException in HibernateDaoSupport.getSession()",
    "VPN down",
    "Bayesian inference via MCMC",
    "CANNOT LOG IN SINCE MONDAY",
]
OTHERS = {
    "German": ["Meine Karte wurde gesperrt", "Passwort vergessen", "Drucker geht nicht"],
    "Spanish": ["no puedo iniciar sesion", "cobro duplicado en mi tarjeta", "pedido retrasado"],
    "Dutch": ["wachtwoord vergeten", "mijn pas is geblokkeerd", "factuur klopt niet"],
    "Indonesian": ["tidak bisa masuk akun", "kartu saya hilang", "pesanan belum sampai"],
    "Russian": ["Не могу войти", "Двойное списание", "Забыл пин"],  # noqa: RUF001
    "Chinese": ["无法登录", "信用卡被重复扣款", "iPhone 订单还没有到"],
}


def numbered(texts, count):
    return [f"{texts[number % len(texts)]} {number}" for number in range(count)]


@pytest.mark.parametrize("texts", [ENGLISH, [], ["", " "], ["12.5", "404", "🙂"], ["a\ud800b"]])
def test_english_code_and_no_language_keep_the_default(texts):
    assert choose_encoder(texts) == (EncoderSpec(), None)


@pytest.mark.parametrize("language", OTHERS)
def test_short_texts_in_another_language_get_the_multilingual_encoder(language):
    spec, reason = choose_encoder([*OTHERS[language], *[""] * 100])
    assert spec.model == MULTILINGUAL
    assert MULTILINGUAL in reason


@pytest.mark.parametrize(("foreign", "switches"), [(3, False), (10, True)])
def test_a_mixed_corpus_switches_for_a_real_share_and_not_for_a_few(foreign, switches):
    texts = numbered(ENGLISH, 100 - foreign) + numbered(OTHERS["German"], foreign)
    assert (choose_encoder(texts)[0].model == MULTILINGUAL) == switches


def test_neither_order_nor_copies_change_the_sample():
    texts = numbered(ENGLISH, 2700) + numbered(OTHERS["Chinese"], 300)
    share = foreign_share(texts)
    assert share == pytest.approx(0.1, abs=0.03)
    random.Random(0).shuffle(texts)
    assert foreign_share(texts + texts[:1] * 500) == share
